package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"gopack/internal/host"
	"gopack/internal/python/shellwords"
)

type podmanEngine struct {
	Executable string `json:"executable"`
	// ExtraArgs are Podman's global options, as one shell-quoted string.
	ExtraArgs string `json:"extra_args"`
	// Timeout is the seconds that a command may run. Zero means no limit.
	Timeout int `json:"timeout"`
}

func (e *podmanEngine) run(p process) error {
	extra, err := shellwords.Split(e.ExtraArgs)
	if err != nil {
		return fmt.Errorf("cannot read ansible_podman_extra_args: %w", err)
	}
	argv := slices.Concat([]string{e.Executable}, extra, []string{"exec", "--interactive"})
	if p.User != "" {
		argv = append(argv, "--user="+p.User)
	}
	if p.Dir != "" {
		argv = append(argv, "--workdir="+p.Dir)
	}
	for _, entry := range environment(p.Env) {
		argv = append(argv, "--env="+entry)
	}
	// With detach keys, Podman would take certain bytes in a file for a request to leave.
	argv = append(argv, "--detach-keys=", p.Container)

	// Podman can lose the output of a process that leaves input unread. So the process reads it all,
	// and the input is cut short once the command has ended.
	argv = append(argv, draining(p.argv)...)
	stdin, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = stdin.Close() }()
	context.AfterFunc(p.running, func() { _ = feed.Close() })
	go func() {
		_, _ = io.Copy(feed, p.stdin)
		_ = feed.Close()
	}()

	_, err = p.host.Run(host.Command{
		Argv: argv, Stdin: stdin, Stdout: p.stdout, Stderr: p.stderr, Env: p.host.SessionEnv(),
		Timeout: cmp.Or(time.Duration(max(e.Timeout, 0))*time.Second, host.NoTimeout),
		// A slow link may still be taking the last of the output when Podman has ended.
		WaitDelay: 30 * time.Second,
	})
	if errors.Is(err, host.ErrTimeout) {
		return fmt.Errorf("it outlasted ansible_podman_timeout (%d s)", e.Timeout)
	}
	if exit, failed := errors.AsType[*host.ExitError](err); failed {
		return fmt.Errorf("%s ended with exit status %d", e.Executable, exit.Status)
	}
	return err
}

func environment(env map[string]string) (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}
