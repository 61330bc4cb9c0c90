package fileattr

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/safefile"
	"gopack/internal/python/shellwords"
)

// Validator is the command of a `validate` option.
type Validator struct{ words []string }

// RejectedError reports content that the Validator did not accept.
type RejectedError struct{ host.Output }

func (e *RejectedError) Error() string {
	return fmt.Sprintf("failed to validate: rc:%d error:%s", e.Status, e.Stderr)
}

// ParseValidator reads a command in which %s stands for the file and %% for a percent sign. No command gives nil.
func ParseValidator(command string) (*Validator, error) {
	if command == "" {
		return nil, nil
	}
	if !strings.Contains(command, "%s") {
		return nil, fmt.Errorf("validate must contain %%s: %s", command)
	}
	words, err := shellwords.Split(command)
	if err != nil {
		return nil, fmt.Errorf("cannot split validate into words: %w", err)
	}
	return &Validator{words: words}, nil
}

// check runs the command on a private copy of content, and returns that copy. The copy is not beside the
// target, because a service might load it from there. Its name is safe to use in `sh -c '… %s'`.
func (v *Validator) check(h *host.Host, target string, wanted Wanted, content io.Reader) (accepted io.Reader, cleanUp func(), err error) {
	dir, err := scratchDir(h, target)
	if err != nil {
		return nil, func() {}, fmt.Errorf("cannot make a folder to validate in: %w", err)
	}
	var file *os.File
	cleanUp = func() {
		_ = file.Close()
		_ = os.RemoveAll(dir)
	}
	name := filepath.Join(dir, "source"+plainExtension(target))
	if file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, cleanUp, err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, cleanUp, fmt.Errorf("cannot write a copy of %s to validate: %w", target, err)
	}
	// Some commands, such as sshd and logrotate, check the owner and mode too.
	if _, err := (Wanted{Mode: wanted.Mode, owner: wanted.owner, group: wanted.group}).Apply(name); err != nil {
		return nil, cleanUp, err
	}
	argv := make([]string, len(v.words))
	for i, word := range v.words {
		argv[i] = strings.NewReplacer("%%", "%", "%s", name).Replace(h.ExpandPath(word))
	}
	output, err := h.Run(host.Command{Argv: argv})
	if _, ran := errors.AsType[*host.ExitError](err); ran {
		return nil, cleanUp, &RejectedError{output}
	} else if err != nil {
		return nil, cleanUp, fmt.Errorf("failed to validate: %w", err)
	}
	_ = os.Chmod(name, 0o600)
	file, err = os.Open(name)
	return file, cleanUp, err
}

// scratchName returns the folder for validating target. The name is predictable, so that a run can remove what a killed one left.
func scratchName(h *host.Host, target string) (dir string, exists bool) {
	sum := sha256.Sum256([]byte(RealPath(target)))
	dir = filepath.Join(h.TempDir(), fmt.Sprintf("gopack-validate-%d-%x", os.Geteuid(), sum[:8]))
	info, err := os.Lstat(dir)
	return dir, err == nil && int(Status(info).Uid) == os.Geteuid()
}

// scratchDir makes a private folder. The caller holds the target's lock, so no other run is using it.
func scratchDir(h *host.Host, target string) (string, error) {
	dir, exists := scratchName(h, target)
	if exists {
		_ = os.RemoveAll(dir)
	}
	if os.Mkdir(dir, 0o700) == nil {
		return dir, nil
	}
	return os.MkdirTemp(h.TempDir(), "gopack-validate-")
}

// Sweep removes what a killed Replacement of target left. It is for a run that has nothing to replace.
func Sweep(h *host.Host, target string) {
	safefile.Sweep(target)
	if dir, exists := scratchName(h, target); exists {
		safefile.UnlessLocked(target, func() error { return os.RemoveAll(dir) })
	}
}

// plainExtension returns the extension if it has no special characters. Some commands choose the format by it.
func plainExtension(path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if extension := filepath.Ext(path); strings.Trim(extension, plain) == "" && len(extension) < 100 {
		return extension
	}
	return ""
}
