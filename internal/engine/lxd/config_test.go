package lxd

import (
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	h := hosttest.New(t)
	h.Write("/lxc/config.yml", text)
	return LoadConfig(h.Host, Auto, h.Path("/lxc"))
}

func TestEditsKeepTheRest(t *testing.T) {
	const sample = "# top\ndefault-remote: a\nremotes:\n  # first\n  a:\n    addr: https://a:1 # why\n    future: 007\nextra: [é]\n"
	const added = "  \"no\":\n    addr: https://b:1\n    public: false\n"
	edited := strings.Replace(sample, "extra", added+"extra", 1)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	wide := "\xff\xfe"
	for _, letter := range sample {
		wide += string([]byte{byte(letter), 0})
	}
	for name, test := range map[string]struct{ text, want string }{
		"plain":           {sample, edited},
		"CRLF":            {crlf(sample), crlf(edited)},
		"BOM":             {"\ufeff" + sample, edited},
		"UTF-16":          {wide, edited},
		"no last newline": {strings.TrimSpace(sample), edited},
		"comments only":   {"# top", "# top\ndefault-remote: local\nremotes:\n" + added},
		"no remotes":      {"default-remote: local\nremotes:\n", "default-remote: local\nremotes:\n" + added},
	} {
		config, err := load(t, test.text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := config.Edited("no", &Remote{Addr: "https://b:1"}, config.Default); string(got) != test.want {
			t.Errorf("%s: got %v\n%s", name, err, got)
		}
	}
}

func TestAnEditDoesNotLeakThroughAnchors(t *testing.T) {
	config, err := load(t, "remotes:\n  a: &shared {addr: 'https://a:1'}\n  b: *shared\n")
	if err != nil {
		t.Fatal(err)
	}
	moved := &Remote{Addr: "https://c:1"}
	for _, remote := range []*Remote{moved, nil} {
		if text, err := config.Edited("a", remote, Local); err == nil {
			t.Errorf("b went along with a:\n%s", text)
		}
	}
	text, err := config.Edited("b", moved, Local)
	if err != nil {
		t.Fatal(err)
	}
	if config, err = load(t, string(text)); err != nil || config.Remotes["a"].Addr != "https://a:1" || config.Remotes["b"] != *moved {
		t.Errorf("got %v\n%s", err, text)
	}
}

func TestAmbiguousFilesAreRefusedByName(t *testing.T) {
	for _, text := range []string{"a: 1\n---\nb: 2\n", "- a\n", "remotes: [a]\n", "remotes:\n  a: {}\n  a: {}\n", "a: [\n", "# \xe9\n"} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "config.yml") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestConfigDirFollowsLxc(t *testing.T) {
	h := hosttest.New(t)
	h.Answer("lxc", "")
	home := h.Getenv("HOME")
	for _, test := range []struct{ program, variable, want string }{
		{"usr/bin", "", home + "/.config/lxc"},
		{"snap/bin", "", home + "/snap/lxd/common/config"},
		{"snap/bin", "/chosen", "/chosen"},
	} {
		h.Env = append(h.Env, "PATH=/"+test.program, "LXD_CONF="+test.variable)
		if got, err := LXD.configDir(h.Host); got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
