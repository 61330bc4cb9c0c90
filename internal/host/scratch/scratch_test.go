package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"work-killed/inner", "other"} {
		if err := os.MkdirAll(filepath.Join(parent, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	live, remove, err := New(parent, "work-")
	if err != nil {
		t.Fatal(err)
	}
	Sweep(parent, "work-")
	if left, _ := filepath.Glob(parent + "/*"); len(left) != 2 || left[1] != live {
		t.Errorf("wanted `other` and %s, got %v", live, left)
	}
	remove()
	if left, _ := filepath.Glob(parent + "/work-*"); len(left) != 0 {
		t.Errorf("%v is left", left)
	}
}
