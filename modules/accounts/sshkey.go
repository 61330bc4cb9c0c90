package accounts

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/program"
)

func (w *work) keyPath(user thehost.User) string {
	path := cmp.Or(w.args.String("ssh_key_file"), ".ssh/id_"+w.args.String("ssh_key_type"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(user.Home, path)
}

// generateKey makes the pair under a draft name, so that an old key stays until there is a new one.
func (w *work) generateKey(old, user thehost.User) error {
	path := w.keyPath(user)
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".gopack-draft")
	now := path
	if w.args.Bool("move_home") && fileattr.Taken(old.Home) {
		now = w.keyPath(old)
	}
	if !filepath.IsAbs(w.args.String("ssh_key_file")) && !w.args.Bool("create_home") && !fileattr.Taken(user.Home) && now == path {
		return fmt.Errorf("cannot make an SSH key: the home folder %s does not exist", user.Home)
	}
	switch {
	case sameContent(draft, path):
		// A run was killed between the two halves.
	case (fileattr.Taken(now) || fileattr.Taken(now+".pub")) && !w.args.Bool("force"):
		if fileattr.Taken(draft) {
			w.do(func() error { return removePair(draft) })
		}
		return nil
	default:
		w.do(func() error { return w.runKeygen(draft, user) })
	}
	w.do(func() error {
		if err := publish(draft, path, 0o600, user); err != nil {
			return cmp.Or(err, removePair(draft))
		}
		if err := publish(draft+".pub", path+".pub", 0o644, user); err != nil {
			return err
		}
		return removePair(draft)
	})
	return nil
}

func (w *work) runKeygen(draft string, user thehost.User) error {
	keygen, err := program.Find("ssh-keygen")
	if err != nil {
		return err
	}
	if dir := filepath.Dir(draft); !fileattr.Taken(dir) {
		if err := cmp.Or(os.Mkdir(dir, 0o700), os.Lchown(dir, user.UID, user.GID)); err != nil {
			return err
		}
	}
	if err := removePair(draft); err != nil {
		return err
	}
	comment := w.args.String("ssh_key_comment")
	if host, _ := os.Hostname(); !w.args.Given("ssh_key_comment") {
		comment = strings.Replace(comment, "$HOSTNAME", host, 1)
	}
	passphrase := w.args.String("ssh_key_passphrase")
	cmd := exec.CommandContext(w.call.Context, keygen, slices.Concat(
		[]string{"-q", "-t", w.args.String("ssh_key_type"), "-C", comment, "-f", draft},
		when(w.args.Int("ssh_key_bits") > 0, "-b", w.args.text("ssh_key_bits")), when(passphrase == "", "-N", ""))...)
	// With neither a terminal nor a display, ssh-keygen reads the passphrase, twice, from standard input.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never", "DISPLAY=")
	cmd.Stdin = strings.NewReader(strings.Repeat(passphrase+"\n", 2))
	if output, err := cmd.CombinedOutput(); err != nil {
		_ = removePair(draft)
		return fmt.Errorf("ssh-keygen failed (%w): %s", err, bytes.TrimSpace(output))
	}
	return nil
}

// readPlain reads a file in a user's folder without following a link, which could lead to what only we may read.
func readPlain(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var data bytes.Buffer
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

func sameContent(a, b string) bool {
	first, err := readPlain(a)
	if err != nil {
		return false
	}
	second, err := readPlain(b)
	return err == nil && bytes.Equal(first, second)
}

func publish(draft, path string, mode fs.FileMode, owner thehost.User) error {
	data, err := readPlain(draft)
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

// removePair removes the private half first, as that is what marks a pair as unfinished.
func removePair(path string) error { return cmp.Or(os.RemoveAll(path), os.RemoveAll(path+".pub")) }

func (w *work) reportKey(user thehost.User) {
	path, result := w.keyPath(user), w.call.Result
	result["ssh_key_file"], result["ssh_public_key"], result["ssh_fingerprint"] = path, nil, ""
	if public, err := os.ReadFile(path + ".pub"); err == nil {
		result["ssh_public_key"] = strings.TrimSpace(string(public))
	}
	if fileattr.Taken(path) {
		output, _ := program.Command{Argv: []string{"ssh-keygen", "-l", "-f", path}, Timeout: time.Minute}.Run(w.call.Context)
		result["ssh_fingerprint"] = strings.TrimSpace(cmp.Or(output.Stdout, output.Stderr))
	}
}
