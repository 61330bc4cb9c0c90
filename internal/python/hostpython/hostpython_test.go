package hostpython

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func pathWith(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv(Variable, "")
	return dir
}

func TestTakesTheNewestPythonThatTheCoreSupports(t *testing.T) {
	dir := pathWith(t, "python3.12", "python3.13", "python3.14", "python3.15", "python3.16")
	for core, want := range map[int]string{17: "python3.12", 18: "python3.13", 19: "python3.13", 20: "python3.14", 21: "python3.14", 22: "python3.15"} {
		if got, err := Find(core, ""); err != nil || got[0] != filepath.Join(dir, want) {
			t.Errorf("core 2.%d: got %v, %v", core, got, err)
		}
	}
}

func TestNeverTakesItselfForPython(t *testing.T) {
	dir := pathWith(t, "python3.13")
	self, _ := os.Executable()
	if err := os.Symlink(self, filepath.Join(dir, "python3.14")); err != nil {
		t.Fatal(err)
	}
	if got, err := Find(20, ""); err != nil || filepath.Base(got[0]) != "python3.13" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAChosenPythonIsTheOnlyOne(t *testing.T) {
	dir := pathWith(t, "python3.14", "mine")
	t.Setenv(Variable, "mine -I")
	if got, err := Find(20, ""); err != nil || !slices.Equal(got, []string{filepath.Join(dir, "mine"), "-I"}) {
		t.Errorf("got %v, %v", got, err)
	}
	t.Setenv(Variable, "/gone/python")
	if got, err := Find(20, ""); err == nil || !strings.Contains(err.Error(), "/gone/python") {
		t.Errorf("got %v, %v", got, err)
	}
}
