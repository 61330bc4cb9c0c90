package lxd

import (
	"testing"

	"gopack/internal/host/hosttest"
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
	h := hosttest.New(t)
	expect := func(want string) {
		t.Helper()
		if got := Auto.LocalSocket(h.Host, SnapSocket); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect(h.Path(PackageSocket))
	expect(h.Write("/var/lib/incus/unix.socket", ""))
	h.Env = append(h.Env, "INCUS_DIR=/incus")
	expect("/incus/unix.socket")
	expect(h.Write(PackageSocket, ""))
	expect(h.Write(SnapSocket, ""))
	h.Env = append(h.Env, "LXD_SOCKET=/named")
	expect("/named")
}
