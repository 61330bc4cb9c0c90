package safefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWriteKeepsTheModeAndClearsWhatAKilledRunLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	for _, name := range []string{path, filepath.Join(dir, ".f.gopack-new")} {
		if os.WriteFile(name, []byte("old"), 0o600) != nil || os.Chmod(name, 0o751) != nil {
			t.Fatal("cannot write", name)
		}
	}
	if err := Write(path, []byte("new"), 0o644); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	if entries, _ := os.ReadDir(dir); string(content) != "new" || info.Mode() != 0o751 || len(entries) != 1 {
		t.Errorf("content %q, mode %v, entries %v", content, info.Mode(), entries)
	}
}

func TestTwoWritersDoNotShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	slow, err := Begin(path, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Discard()
	if _, err := slow.WriteString("slow"); err != nil || Write(path, []byte("quick one"), 0o600) != nil || slow.Commit() != nil {
		t.Fatal("a write failed", err)
	}
	if content, _ := os.ReadFile(path); string(content) != "slow" {
		t.Errorf("got %q", content)
	}
}

func TestALockHasOneHolderAndLeavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := Acquire(path, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Acquire(path, 20*time.Millisecond); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("a second holder got %v", err)
	}
	lock.Release()
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Error("the lock's file stayed", err)
	}
}
