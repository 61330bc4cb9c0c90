package cache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestInstallChecksAndPrunes(t *testing.T) {
	dir := t.TempDir()
	live := fmt.Sprint(uploadPrefix, os.Getpid())
	for name, age := range map[string]time.Duration{
		"old": 0, "old.ok": 31 * day, "used": 0, "used.ok": 29 * day, "revived": 0, "revived.ok": 31 * day,
		"upload.999999999": 0, live: 0, "upload": 0,
	} {
		path, when := filepath.Join(dir, name), time.Now().Add(-age)
		if os.WriteFile(path, []byte("binary"), 0o700) != nil || os.Chtimes(path, when, when) != nil {
			t.Fatal("cannot write", path)
		}
	}
	MarkUsed(filepath.Join(dir, "revived"))
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("binary")))
	if Install(filepath.Join(dir, "upload"), "0"+digest[1:]) == nil {
		t.Error("a damaged upload was installed")
	}
	if err := Install(filepath.Join(dir, "upload"), digest); err != nil {
		t.Fatal(err)
	}
	var left []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	if want := []string{digest, digest + ".ok", "revived", "revived.ok", live, "used", "used.ok"}; !slices.Equal(left, want) {
		t.Errorf("left %q", left)
	}
}
