package accounts

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetFieldsTouchesOnlyItsEntry(t *testing.T) {
	const others = "# note\njoanna:x:1:1:J\xe9:/j:/bin/sh\nshort:x\n"
	path := filepath.Join(t.TempDir(), "passwd")
	if err := os.WriteFile(path, []byte(others+"ann:x:2:2::/a:/bin/sh"), 0o640); err != nil {
		t.Fatal(err)
	}
	shell := map[int]string{passwdShell: "/bin/ash"}
	if found, err := setFields(path, 0, "ann", shell); !found || err != nil {
		t.Errorf("ann: got %v, %v", found, err)
	}
	if found, err := setFields(path, 0, "jo", shell); found || err != nil {
		t.Errorf("jo: got %v, %v", found, err)
	}
	if _, err := setFields(path, 0, "short", shell); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("short: got %v", err)
	}
	if got, _ := os.ReadFile(path); string(got) != others+"ann:x:2:2::/a:/bin/ash" {
		t.Errorf("got %q", got)
	}
}

func TestHomeMode(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"": 0o755, "UMASK\t027\r\n#HOME_MODE 0700": 0o750, "HOME_MODE 0700\nUMASK 022\n": 0o700} {
		if got := homeMode(text); got != want {
			t.Errorf("%q: got %o, want %o", text, got, want)
		}
	}
}

func TestLooksHashed(t *testing.T) {
	for text, want := range map[string]bool{"*": true, "!$5$s$" + strings.Repeat("a", 43): true, "$6$s$short": false, "pa$$word": false} {
		if looksHashed(text) != want {
			t.Errorf("%s should look hashed: %v", text, want)
		}
	}
}
