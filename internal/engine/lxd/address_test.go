package lxd

import (
	"os"
	"path/filepath"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"hostb":                  "https://hostb:8443",
		"hostb:9":                "https://hostb:9",
		"https://hostb/":         "https://hostb:8443",
		"fd00::1":                "https://[fd00::1]:8443",
		"[fd00::1]":              "https://[fd00::1]:8443",
		"https://[fd00::1]:9":    "https://[fd00::1]:9",
		"unix:":                  "unix://",
		"unix:/run/a":            "unix:///run/a",
		"unix:///run/a":          "unix:///run/a",
		"/run/a":                 "unix:///run/a",
		"":                       "",
		"unix:a":                 "",
		"http://hostb":           "",
		"hostb:70000":            "",
		"hostb:port":             "",
		"a b c":                  "",
		"https://hostb/path":     "",
		"https://me:word@hostb/": "",
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestSameAddress(t *testing.T) {
	if !SameAddress("https://HostB", "https://hostb:443/") || !SameAddress("https://[fd00:0::1]:1", "https://[fd00::1]:1") {
		t.Error("two spellings of one address differ")
	}
	if SameAddress("https://hostb", "https://hostb:8443") {
		t.Error("two ports are the same")
	}
}

func TestIncusIsUsedOnlyWhereThereIsNoLXD(t *testing.T) {
	for _, name := range []string{"LXD_SOCKET", "LXD_DIR", "INCUS_SOCKET", "INCUS_DIR"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	ofLXD, ofIncus := filepath.Join(dir, "lxd"), filepath.Join(dir, "incus")
	expect := func(want string) {
		t.Helper()
		if got := firstSocket([]string{ofLXD}, []string{ofIncus}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	create := func(path string) {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect(ofLXD)
	create(ofIncus)
	expect(ofIncus)
	t.Setenv("INCUS_DIR", "/incus")
	expect("/incus/unix.socket")
	create(ofLXD)
	expect(ofLXD)
	t.Setenv("LXD_SOCKET", "/named")
	expect("/named")
}
