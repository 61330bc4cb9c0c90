package accounts

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
)

// createHome makes a missing home from the skeleton. It is filled under another name, so that it appears whole.
func createHome(user thehost.User, skeleton string) error {
	home := filepath.Clean(user.Home)
	if fileattr.Taken(home) {
		return nil
	}
	draft := filepath.Join(filepath.Dir(home), "."+filepath.Base(home)+".gopack-new")
	definitions, _ := os.ReadFile("/etc/login.defs")
	for _, step := range []func() error{
		func() error { return os.MkdirAll(filepath.Dir(home), 0o755) },
		func() error { return os.RemoveAll(draft) },
		func() error { return os.Mkdir(draft, 0o700) },
		func() error { return copyContents(cmp.Or(skeleton, "/etc/skel"), draft, user) },
		func() error { return os.Chmod(draft, homeMode(string(definitions))) },
		func() error { return os.Lchown(draft, user.UID, user.GID) },
		func() error { return os.Rename(draft, home) },
	} {
		if err := step(); err != nil {
			_ = os.RemoveAll(draft)
			return fmt.Errorf("cannot make the home folder %s: %w", home, err)
		}
	}
	return nil
}

// homeMode returns the mode that the text of login.defs asks for.
func homeMode(definitions string) fs.FileMode {
	mode := fs.FileMode(0o755)
	for line := range strings.Lines(definitions) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		bits, err := strconv.ParseUint(fields[1], 8, 32)
		if err == nil && fields[0] == "HOME_MODE" {
			return fs.FileMode(bits).Perm()
		} else if err == nil && fields[0] == "UMASK" {
			mode = fs.ModePerm &^ fs.FileMode(bits)
		}
	}
	return mode
}

func copyContents(from, to string, owner thehost.User) error {
	if info, err := os.Stat(from); err != nil || !info.IsDir() {
		// No skeleton, or /dev/null, asks for an empty home.
		return nil
	}
	children, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := copyEntry(filepath.Join(from, child.Name()), filepath.Join(to, child.Name()), owner); err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(from, to string, owner thehost.User) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
	case info.IsDir():
		if err = os.Mkdir(to, 0o700); err == nil {
			err = copyContents(from, to, owner)
		}
	case info.Mode().IsRegular():
		err = copyFile(from, to)
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	default:
		return nil
	}
	if err == nil && info.Mode()&fs.ModeSymlink == 0 {
		err = os.Chmod(to, info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	return os.Lchown(to, owner.UID, owner.GID)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close())
}

func moveHome(from, to string) error {
	if !fileattr.Taken(from) {
		return nil
	}
	if fileattr.Taken(to) {
		return fmt.Errorf("cannot move the home folder to %s, which exists", to)
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(to)), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// handOverHome gives what a renumbered user owns in their home to the new numbers.
func handOverHome(old, user thehost.User) error {
	// A system account's home may be / or another's folder.
	info, err := os.Stat(user.Home)
	if err != nil || filepath.Clean(user.Home) == "/" {
		return nil
	}
	if owner := int(fileattr.Status(info).Uid); owner != old.UID && owner != user.UID {
		return nil
	}
	root, err := os.OpenRoot(user.Home)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := root.Lstat(path)
		if err != nil {
			return err
		}
		owner, uid, gid := fileattr.Status(info), -1, -1
		if int(owner.Uid) == old.UID {
			uid = user.UID
		}
		if int(owner.Gid) == old.GID {
			gid = user.GID
		}
		if uid == -1 && gid == -1 {
			return nil
		}
		return root.Lchown(path, uid, gid)
	})
}
