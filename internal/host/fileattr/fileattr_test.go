package fileattr

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/host/safefile"
)

func TestModes(t *testing.T) {
	local := host.Local(t.Context())
	for _, c := range []struct {
		mode          any
		before, after uint32
		isDir         bool
	}{
		{"0644", 0o777, 0o644, false}, {"755", 0o2700, 0o755, true}, {int64(0o1777), 0, 0o1777, true},
		{"u=rwx,go=rX", 0o600, 0o755, false}, {"go=rX", 0o600, 0o644, false}, {"go=rX", 0o600, 0o655, true},
		{"a+s,+t", 0o700, 0o7700, true}, {"g=u,o=g-w", 0o600, 0o664, false}, {"u=", 0o4755, 0o055, false},
		{"+rwx", 0, 0o777 &^ uint32(local.Umask), false},
	} {
		mode, err := ParseMode(local, c.mode)
		if got := mode.Applied(c.before, c.isDir); got != c.after || err != nil {
			t.Errorf("%v on %o: got %o, %v", c.mode, c.before, got, err)
		}
	}
	for _, bad := range []any{"0888", "rwx", "u=rw, g=r", "-644", int64(4755), int64(-1), 6.44, true} {
		if _, err := ParseMode(local, bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestABrokenSourceLeavesOnlyTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	cut := errors.New("cut")
	_, err := Replacement{Path: path, Backup: true}.Run(host.Local(t.Context()), io.MultiReader(strings.NewReader("new"), iotest.ErrReader(cut)))
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, cut) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, leaving %q and %v", err, content, entries)
	}
}

// An ordinary extended attribute and a script stand in for the kernel's labels and the policy.
func TestSELinuxContexts(t *testing.T) {
	dir := t.TempDir()
	realAttribute, realEnabled := contextAttribute, selinuxEnabled
	t.Cleanup(func() { contextAttribute, selinuxEnabled = realAttribute, realEnabled })
	contextAttribute, selinuxEnabled = "user.selinux", func() bool { return true }
	if err := unix.Setxattr(dir, contextAttribute, []byte("probe"), 0); err != nil {
		t.Skipf("the temporary folder has no extended attributes: %v", err)
	}
	if err := os.WriteFile(dir+"/matchpathcon", []byte("#!/bin/sh\necho system_u:object_r:etc_t:s0\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	path := dir + "/f"
	expect := func(err error, label string) {
		t.Helper()
		if got := strings.Join(Context(path), ":"); got != label || err != nil {
			t.Fatalf("got %s, %v; want %s", got, err, label)
		}
	}
	_, err := Replacement{Path: path}.Run(host.Local(t.Context()), strings.NewReader("new"))
	expect(err, "system_u:object_r:etc_t:s0")

	wanted := Wanted{host: host.Local(t.Context()), context: [contextParts]string{2: "bin_t", 3: "s0:c1,c2"}}
	_, err = wanted.Compare(path)
	expect(err, "system_u:object_r:etc_t:s0")
	_, err = wanted.Apply(path)
	expect(err, "system_u:object_r:bin_t:s0:c1,c2")
	if difference, _ := wanted.Compare(path); difference.Any() {
		t.Errorf("still differs: %v", difference)
	}
	_, err = Replacement{Path: path}.Run(host.Local(t.Context()), strings.NewReader("newer"))
	expect(err, "system_u:object_r:bin_t:s0:c1,c2")
	_, err = Replacement{Path: path, Wanted: Wanted{host: host.Local(t.Context()), context: [contextParts]string{2: "_default"}}}.Run(host.Local(t.Context()), strings.NewReader(""))
	expect(err, "system_u:object_r:etc_t:s0:c1,c2")
}

func TestFileSystemOf(t *testing.T) {
	const mounts = "a / ext4 rw 0 0\nb /mnt/my\\040share nfs4 rw 0 0\n"
	for path, kind := range map[string]string{"/mnt/my share/f": "nfs4", "/mnt/my share": "nfs4", "/mnt/my shared": "ext4"} {
		if got := fileSystemOf(mounts, path); got != kind {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestSweepDoesNotWaitForTheLock(t *testing.T) {
	h := hosttest.New(t)
	target := h.Write("/etc/conf", "")
	dir, err := scratchDir(h.Host, target)
	if err != nil {
		t.Fatal(err)
	}
	err = safefile.Exclusively(target, func() error {
		Sweep(h.Host, target)
		_, err := os.Stat(dir)
		return err
	})
	if Sweep(h.Host, target); err != nil || Exists(dir) {
		t.Errorf("the folder should stay while the lock is held, and then go: %v", err)
	}
}
