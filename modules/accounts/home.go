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

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// createHome makes a missing home from the skeleton. It is filled under another name and then renamed, so it is never half made.
func createHome(h *host.Host, user host.User, skeleton string) error {
	home := filepath.Clean(user.Home)
	if fileattr.Taken(home) {
		return nil
	}
	draft := draftOf(home)
	definitions, _ := os.ReadFile(h.Path("/etc/login.defs"))
	for _, step := range []func() error{
		func() error { return os.MkdirAll(filepath.Dir(home), 0o755) },
		func() error { return os.RemoveAll(draft) },
		func() error { return os.Mkdir(draft, 0o700) },
		func() error { return copySkeleton(cmp.Or(skeleton, h.Path("/etc/skel")), draft, user) },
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

// copySkeleton copies the folders, files and links in one folder to another. No skeleton, or /dev/null, means an empty home.
func copySkeleton(skeleton, home string, owner host.User) error {
	if !fileattr.IsDir(skeleton) {
		return nil
	}
	skeleton = fileattr.RealPath(skeleton)
	return filepath.WalkDir(skeleton, func(from string, entry fs.DirEntry, err error) error {
		if err != nil || from == skeleton {
			return err
		}
		to := filepath.Join(home, strings.TrimPrefix(from, skeleton))
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			err = cmp.Or(os.Mkdir(to, 0o700), os.Chmod(to, info.Mode().Perm()))
		case info.Mode().IsRegular():
			err = copyFile(from, to, info.Mode().Perm())
		case fileattr.IsLink(info):
			target, readErr := os.Readlink(from)
			err = cmp.Or(readErr, os.Symlink(target, to))
		default:
			return nil
		}
		return cmp.Or(err, os.Lchown(to, owner.UID, owner.GID))
	})
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Chmod(mode), target.Close())
}

// chownHome gives the new user and group numbers to the files in the home that have the old ones.
func chownHome(old, user host.User) error {
	// A system account's home may be /, or a folder of another user.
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
	defer root.Close()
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
