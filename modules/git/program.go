package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/python/shellwords"
)

// idleTimeout ends a git that waits for a silent server. A large clone may take as long as it needs.
const idleTimeout = 10 * time.Minute

// command returns a run of git in dest.
func (t *task) command(arguments ...string) host.Command {
	argv := append([]string{t.Executable}, arguments...)
	if t.umask != "" {
		// The umask belongs to the whole process, so a shell sets it for git alone.
		argv = slices.Concat([]string{"/bin/sh", "-c", `umask "$0" && exec "$@"`, t.umask}, argv)
	}
	// Without optional locks, `git status` writes nothing.
	env := []string{"LC_ALL=C", "LANGUAGE=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_SSH_COMMAND=" + t.sshCommand()}
	return host.Command{Argv: argv, Dir: t.Dest, Env: env, Timeout: host.NoTimeout, IdleTimeout: idleTimeout}
}

// outside is command for when there is no clone. A relative repo is taken from the folder above dest.
func (t *task) outside(arguments ...string) host.Command {
	command := t.command(arguments...)
	if command.Dir = filepath.Dir(t.Dest); !fileattr.IsDir(command.Dir) {
		command.Dir = "/"
	}
	return command
}

// sshCommand is read by a shell. ssh takes the first value of each option, so the user's own come first.
func (t *task) sshCommand() string {
	h := t.call.Host
	words := []string{cmp.Or(h.Getenv("GIT_SSH"), h.Getenv("GIT_SSH_COMMAND"), "ssh"), h.Getenv("GIT_SSH_OPTS"), strings.TrimSpace(t.SSHOpts)}
	if t.AcceptHostKey {
		words = append(words, "-o StrictHostKeyChecking=no")
	} else if t.AcceptNewHostKey {
		words = append(words, "-o StrictHostKeyChecking=accept-new")
	}
	if words = append(words, "-o BatchMode=yes"); t.KeyFile != "" {
		words = append(words, "-i", shellwords.Quote(t.KeyFile), "-o IdentitiesOnly=yes")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// run fails with git's own words, after the phrase that plays match.
func (t *task) run(failure string, command host.Command) (host.Output, error) {
	output, err := t.call.Host.Run(command)
	if _, exited := errors.AsType[*host.ExitError](err); exited {
		t.call.Result["rc"], t.call.Result["stdout"], t.call.Result["stderr"] = output.Status, output.Stdout, output.Stderr
		return output, fmt.Errorf("%s: %s", failure, cmp.Or(output.Reason(), "git gave no reason"))
	}
	return output, err
}

// change runs git in dest to change something.
func (t *task) change(failure string, arguments ...string) error {
	command := t.command(arguments...)
	command.Changes = true
	_, err := t.run(failure, command)
	return err
}

// ask returns git's answer, or "" if it has none.
func (t *task) ask(arguments ...string) string {
	output, err := t.call.Host.Run(t.command(arguments...))
	if err != nil {
		return ""
	}
	return strings.TrimRight(output.Stdout, "\n")
}

// commitOf returns the commit that a name has in the clone, or "".
func (t *task) commitOf(name string) string {
	return t.ask("rev-parse", "--quiet", "--verify", name+"^{commit}")
}

// gitDir returns the folder with the clone's data, or "" if there is no clone.
func (t *task) gitDir() (string, error) {
	dir := t.Dest
	if !t.Bare {
		dir = filepath.Join(t.Dest, ".git")
	}
	if pointer, err := os.ReadFile(dir); err == nil && t.Dest != "" && !t.Bare {
		target, valid := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
		if dir = target; !filepath.IsAbs(target) {
			dir = filepath.Join(t.Dest, target)
		}
		if !valid || !fileattr.IsDir(dir) {
			return "", fmt.Errorf("Current repo does not have a valid reference to a separate Git dir: %s/.git leads to no folder", t.Dest) //nolint:staticcheck // The builtin's wording.
		}
	}
	if t.Dest == "" || !fileattr.Exists(filepath.Join(dir, "HEAD")) {
		return "", nil
	}
	return dir, nil
}

// parseRefs reads lines of an object and a name, as ls-remote and show-ref print them.
func parseRefs(listing string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs[fields[1]] = fields[0]
		} else if len(fields) == 3 && fields[0] == "ref:" && fields[2] == "HEAD" {
			refs[defaultBranch] = strings.TrimPrefix(fields[1], "refs/heads/")
		}
	}
	return refs
}

// defaultBranch is the key under which parseRefs puts the branch that HEAD stands for. No ref has a space in its name.
const defaultBranch = "default branch"
