package connection

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"time"

	thehost "gopack/internal/host"

	"gopack/internal/program"
	"gopack/internal/python/shellwords"
)

type podmanEngine struct {
	Executable string `json:"executable"`
	// ExtraArgs are Podman's global options, as one shell-quoted string.
	ExtraArgs string `json:"extra_args"`
	// Timeout, unless zero, is the seconds that a command may run.
	Timeout int `json:"timeout"`
}

func (e *podmanEngine) run(ctx context.Context, p process) error {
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
	argv = append(append(argv, "--detach-keys=", p.Container), p.argv...)

	path, err := program.Find(argv[0])
	if err != nil {
		return err
	}
	if e.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(e.Timeout)*time.Second)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin, p.stdout, p.stderr
	cmd.Env = append(cmd.Environ(), thehost.TODO().SessionEnv()...)
	// This bounds the wait for pipes that a killed Podman has left to its children.
	cmd.WaitDelay = 30 * time.Second
	if err = cmd.Run(); ctx.Err() != nil {
		return fmt.Errorf("it outlasted ansible_podman_timeout (%d s)", e.Timeout)
	}
	if err != nil {
		return fmt.Errorf("%s ended with %w", e.Executable, err)
	}
	return nil
}

func environment(env map[string]string) (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}
