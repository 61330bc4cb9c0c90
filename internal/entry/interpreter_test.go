package entry

import (
	"os"
	"testing"
)

func TestOnlyOneFileOfArgumentsIsForTheNativeEntry(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"args": `{"a": 1}`, "junk": "a=1", "script": "#!/usr/bin/python\n"} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{}, {"-V"}, {"-c", "pass"}, {"script"}, {"gone.py"}, {"script", "args"}} {
		if !IsForPython(args) {
			t.Errorf("%q went to the native entry", args)
		}
	}
	for _, name := range []string{"args", "junk", "gone"} {
		if IsForPython([]string{name}) {
			t.Errorf("%s went to Python", name)
		}
	}
}

func TestWarningJoinsThoseOfThePythonModule(t *testing.T) {
	for output, want := range map[string]string{
		"\n{\"n\": 12345678901234567890}\n":       `{"n":12345678901234567890,"warnings":["ours"]}` + "\n",
		"motd\n{\"warnings\": [\"theirs\"]}\nbye": `{"warnings":["theirs","ours"]}` + "\n",
		`{"warnings": "theirs"}`:                  `{"warnings":["theirs","ours"]}` + "\n",
		"Traceback":                               "Traceback",
	} {
		if got := string(annotated([]byte(output), "ours", "")); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
