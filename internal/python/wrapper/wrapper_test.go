package wrapper

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"gopack/internal/value"
)

// The lines that matter from each layout. tests/integration/test_wrappers.py runs Ansible's real ones.
const head = "#!/usr/bin/python\n_ANSIBALLZ_WRAPPER = True # a comment\n"

func classic(name, params string) string {
	return head + "    requested_soft = min(existing_hard, 512)\n        runpy.run_module(mod_name=" + name +
		", init_globals=None)\n    ANSIBALLZ_PARAMS = " + params +
		"\n        temp_path = tempfile.mkdtemp(prefix='ansible_ansible.builtin.ping_payload_')\n"
}

func modern(name, params string) string {
	return head + "module_fqn=" + name + ",\nprofile='legacy',\nrlimit_nofile=512,\nparams=" + params + ",\n"
}

func TestReadsBothLayouts(t *testing.T) {
	for isModern, layout := range map[bool]func(string, string) string{false: classic, true: modern} {
		got, err := Parse([]byte(layout("'ansible.modules.ping'", `'{"a": "it\'s \\n \xe9 \u20ac \U0001f600"}'`)))
		if err != nil || string(got.Params) != `{"a": "it's \n é € 😀"}` || got.Import != "ansible.modules.ping" ||
			got.OpenFiles != 512 || got.Modern != isModern {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestNamesAreFull(t *testing.T) {
	for imported, want := range map[string]string{
		"ansible.modules.ping": "ansible.builtin.ping",
		"ansible.legacy.ping":  "ansible.legacy.ping",
		"ping":                 "ansible.legacy.ping",
		"ansible_collections.containers.podman.plugins.modules.podman_pod":            "containers.podman.podman_pod",
		"ansible_collections.community.general.plugins.modules.cloud.lxd.lxd_profile": "community.general.lxd_profile",
		"ansible_collections.my.own.plugins.modules.ping":                             "my.own.ping",
	} {
		if got := (Wrapper{Import: imported}).Name(); got != want {
			t.Errorf("%s: got %s, want %s", imported, got, want)
		}
	}
}

func TestOldCoresNameALibraryModuleLikeABuiltin(t *testing.T) {
	for _, row := range []struct{ imported, code, want string }{
		{"ansible.modules.ping", "extends_documentation_fragment: action_common_attributes", "ansible.builtin.ping"},
		{"ansible.modules.ping", "print('mine')", "ansible.legacy.ping"},
		{"ansible.modules.ansible.legacy.ping", "action_common_attributes", "ansible.legacy.ping"},
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		file, _ := archive.Create(strings.ReplaceAll(row.imported, ".", "/") + ".py")
		_, _ = file.Write([]byte(row.code))
		_ = archive.Close()
		source := strings.Replace(classic(value.Repr(row.imported), "'{}'"), "ansible.builtin.ping", "ping", 1) +
			"    ZIPDATA = '" + base64.StdEncoding.EncodeToString(packed.Bytes()) + "'\n"
		if got, err := Parse([]byte(source)); err != nil || got.Name() != row.want {
			t.Errorf("%+v: got %s, %v", row, got.Name(), err)
		}
	}
}

func TestRefusesWhatItCannotBeSureOf(t *testing.T) {
	if _, err := Parse([]byte("print('hello')\n")); !errors.Is(err, ErrNotWrapper) {
		t.Errorf("a plain script: got %v", err)
	}
	for _, source := range []string{
		head,
		modern("'m'", `'{"cut": `),
		modern("'m'", `'\q'`),
		modern("'m'", `'\ud800'`),
		modern("'m'", `b'{}'`),
		strings.Replace(modern("'m'", "'{}'"), "legacy", "modern", 1),
		strings.Replace(classic("'m'", "'{}'"), "ANSIBALLZ_PARAMS", "RENAMED", 1),
	} {
		if got, err := Parse([]byte(source)); err == nil {
			t.Errorf("%q: got %+v", source, got)
		}
	}
}

// FuzzParse feeds the text in as a whole wrapper, which must not panic, and as the arguments
// of a sound one, which must come back as they went in whatever they imitate.
func FuzzParse(f *testing.F) {
	f.Add(classic("'a'", "'{}'"))
	f.Add(modern("'a'", `'\U0001`))
	f.Add("\"'\\\x00é")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse([]byte(text))
		if !utf8.ValidString(text) {
			return
		}
		for _, layout := range []func(string, string) string{classic, modern} {
			got, err := Parse([]byte(layout("'real'", value.Repr(text))))
			if err != nil || got.Import != "real" || string(got.Params) != text {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
	})
}
