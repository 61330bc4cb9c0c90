package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gopack/internal/host"
)

// workingDir checks that a program can start in the folder of `chdir`. It resolves symbolic
// links, so that a shell's `pwd` prints the real path, as it does under the builtin.
func workingDir(chdir string) (string, error) {
	if chdir == "" {
		return "", nil
	}
	// Looking at "." in the folder needs the same permission as entering it.
	if _, err := os.Stat(chdir + "/."); err != nil {
		return "", &fs.PathError{Op: "chdir", Path: chdir, Err: errors.Unwrap(err)}
	}
	return filepath.EvalSymlinks(chdir)
}

// prefixFor returns what must go in front of path so that a relative path starts at dir.
func prefixFor(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return ""
	}
	return dir + "/"
}

// execute runs the user's program in dir, with no time limit. An exit status other than 0 is not an error.
func execute(h *host.Host, argv []string, dir string, stdin io.Reader) (host.Output, error) {
	path := locate(h, dir, argv[0])
	if path == "" {
		return host.Output{}, &startError{argv[0], syscall.ENOENT}
	}
	output, err := h.Run(host.Command{Path: path, Argv: argv, Dir: dir, Stdin: stdin, Changes: true, Timeout: host.NoTimeout})
	if _, exited := errors.AsType[*host.ExitError](err); exited {
		return output, nil
	}
	if number, refused := errors.AsType[syscall.Errno](err); refused {
		return output, &startError{argv[0], number}
	}
	return output, err
}

// locate searches PATH as Python does. Unlike Host.Find, it accepts relative entries and adds no folders.
// If it finds only a file that is not executable, it returns that file, so that the error names the real cause.
func locate(h *host.Host, dir, name string) (path string) {
	if name == "" || strings.Contains(name, "/") {
		return name
	}
	for entry := range strings.SplitSeq(cmp.Or(h.Getenv("PATH"), "/bin:/usr/bin"), ":") {
		candidate := cmp.Or(entry, ".") + "/" + name
		fromHere := prefixFor(dir, candidate) + candidate
		if h.Programs.IsExecutable(fromHere) {
			return candidate
		}
		if _, err := os.Stat(fromHere); err == nil && path == "" {
			path = candidate
		}
	}
	return path
}

// startError reports a program that could not start. It uses the builtin's words, because
// playbooks look for "No such file" in the message.
type startError struct {
	name   string
	number syscall.Errno
}

func (e *startError) Error() string {
	reason := e.number.Error()
	return fmt.Sprintf("Error executing command: [Errno %d] %s: '%s'", int(e.number), strings.ToUpper(reason[:1])+reason[1:], e.name)
}

func (e *startError) Unwrap() error { return e.number }
