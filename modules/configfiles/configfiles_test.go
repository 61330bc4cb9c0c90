package configfiles

import (
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func TestINIFilesAsPeopleSaveThem(t *testing.T) {
	for before, after := range map[string]string{
		"\ufeff[s]\r\na = 1\r\n\r\n[t]\r\n": "\ufeff[s]\r\na = 2\r\n\r\n[t]\r\n",
		"[s] ; why\r\nab = 1":               "[s] ; why\r\nab = 1\r\na = 2\r\n",
		"; caf\xe9\n[st]\na = 1\n":          "; caf\xe9\n[st]\na = 1\n[s]\na = 2\n",
	} {
		h := hosttest.New(t)
		h.Write("/f", before)
		if moduletest.New(h, INIFile).Changes("{path: $ROOT/f, section: s, option: a, value: '2'}"); h.Read("/f") != after {
			t.Errorf("%q became %q, not %q", before, h.Read("/f"), after)
		}
	}
}

func TestINITasksSettle(t *testing.T) {
	for _, arguments := range []string{"value: ' x', exclusive: false", "value: '', allow_no_value: true", "value: ''", `value: "x\n"`} {
		h := hosttest.New(t)
		moduletest.New(h, INIFile).Changes("{path: $ROOT/new/f, section: s, option: a, " + arguments + "}")
	}
}

func TestINITextCannotAddALine(t *testing.T) {
	task := moduletest.New(hosttest.New(t), INIFile)
	task.Fails(`{path: $ROOT/f, option: a, value: "1\nb = 2"}`, "line break")
	task.Fails(`{path: $ROOT/f, section: "s]\n[t", option: a, value: x}`, "line break")
	task.Fails(`{path: $ROOT/f, option: "[s]", value: x}`, "start of a section")
}

func TestAssembleIntoItsOwnFolder(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/d/1", "a")
	h.Write("/d/2", "b\r\n")
	h.Write("/d/3", "c")
	moduletest.New(h, Assemble).Changes(`{src: $ROOT/d, dest: $ROOT/d/all, delimiter: '\\n\x41\101\q\n'}`)
	if got, wanted := h.Read("/d/all"), "a\n\\nAA\\q\nb\r\n\\nAA\\q\nc"; got != wanted {
		t.Errorf("got %q, not %q", got, wanted)
	}
}

func TestSpacesAfterAValueDoNotHideIt(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/f", "[peer]\nkey = A \t\n")
	moduletest.New(h, INIFile).Unchanged("{path: $ROOT/f, section: peer, section_has_values: [{option: key, value: A}], " +
		"option: key, value: A, exclusive: false, ignore_spaces: true}")
}
