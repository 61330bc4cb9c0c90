package accounts

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
)

func (t *userTask) keyPath(user host.User) string {
	path := cmp.Or(t.SSHKeyFile, ".ssh/id_"+t.SSHKeyType)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(user.Home, path)
}

// generateKey makes the pair under a draft name, so that an old key stays until there is a new one.
func (t *userTask) generateKey(user host.User) error {
	path := t.keyPath(user)
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".gopack-draft")
	if !filepath.IsAbs(t.SSHKeyFile) && !t.CreateHome && !fileattr.Taken(user.Home) {
		return fmt.Errorf("cannot make an SSH key: the home folder %s does not exist", user.Home)
	}
	switch {
	case sameContent(draft, path):
		// A run was killed after it installed the private key, and before the public one.
	case (fileattr.Taken(path) || fileattr.Taken(path+".pub")) && !t.Force:
		if fileattr.Taken(draft) || fileattr.Taken(draft+".pub") {
			t.addStep(func() error { return removePair(draft) })
		}
		return nil
	default:
		t.addStep(func() error { return t.runKeygen(draft, user) })
	}
	t.addStep(func() error {
		if err := installKey(draft, path, 0o600, user); err != nil {
			return cmp.Or(err, removePair(draft))
		}
		if err := installKey(draft+".pub", path+".pub", 0o644, user); err != nil {
			return err
		}
		return removePair(draft)
	})
	return nil
}

func (t *userTask) runKeygen(draft string, user host.User) error {
	if _, err := t.host.Find("ssh-keygen"); err != nil {
		return err
	}
	if dir := filepath.Dir(draft); !fileattr.Taken(dir) {
		// The folder gets its name only once it is the user's.
		next := draftOf(dir)
		_ = syscall.Rmdir(next)
		if err := os.Mkdir(next, 0o700); err != nil {
			return err
		}
		if err := cmp.Or(os.Lchown(next, user.UID, user.GID), os.Rename(next, dir)); err != nil {
			return err
		}
	}
	if err := removePair(draft); err != nil {
		return err
	}
	comment := t.SSHKeyComment
	if hostname, _ := os.Hostname(); !t.call.Args.Given("ssh_key_comment") {
		comment = strings.Replace(comment, "$HOSTNAME", hostname, 1)
	}
	_, err := t.host.Run(host.Command{
		Argv: slices.Concat([]string{"ssh-keygen", "-q", "-t", t.SSHKeyType, "-C", comment, "-f", draft},
			when(t.SSHKeyBits > 0, "-b", fmt.Sprint(t.SSHKeyBits)), when(t.SSHKeyPassphrase == "", "-N", "")),
		// With neither a terminal nor a display, ssh-keygen reads the passphrase, twice, from standard input.
		Attributes: &syscall.SysProcAttr{Setsid: true}, Env: []string{"SSH_ASKPASS_REQUIRE=never", "DISPLAY="},
		Stdin: strings.NewReader(strings.Repeat(t.SSHKeyPassphrase+"\n", 2)), Changes: true, KeepLocks: true,
	})
	if err != nil {
		_ = removePair(draft)
	}
	return err
}

// readNoFollow reads a file in a user's folder. It does not follow a link, which could lead to a file that only root may read.
func readNoFollow(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func sameContent(a, b string) bool {
	first, err := readNoFollow(a)
	if err != nil {
		return false
	}
	second, err := readNoFollow(b)
	return err == nil && bytes.Equal(first, second)
}

func installKey(draft, path string, mode fs.FileMode, owner host.User) error {
	data, err := readNoFollow(draft)
	if err != nil {
		return err
	}
	pending, err := safefile.Begin(path, 0o600)
	if err != nil {
		return err
	}
	defer pending.Discard()
	_, err = pending.Write(data)
	if err := cmp.Or(err, pending.Chown(owner.UID, owner.GID), pending.Chmod(mode)); err != nil {
		return err
	}
	return pending.Commit()
}

// removePair removes the private key first, because a draft of that marks a pair as unfinished.
func removePair(path string) error { return cmp.Or(os.RemoveAll(path), os.RemoveAll(path+".pub")) }

func (t *userTask) reportKey(user host.User) {
	path, result := t.keyPath(user), t.call.Result
	result["ssh_key_file"], result["ssh_public_key"], result["ssh_fingerprint"] = path, nil, ""
	if public, err := os.ReadFile(path + ".pub"); err == nil {
		result["ssh_public_key"] = strings.TrimSpace(string(public))
	}
	if fileattr.Taken(path) {
		output, _ := t.host.Run(host.Command{Argv: []string{"ssh-keygen", "-l", "-f", path}, Timeout: time.Minute})
		result["ssh_fingerprint"] = strings.TrimSpace(cmp.Or(output.Stdout, output.Stderr))
	}
}
