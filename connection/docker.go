package connection

import (
	"context"
	"fmt"
	"io"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
	"github.com/spf13/pflag"

	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/module/dockeroption"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
)

type dockerEngine struct {
	// Daemon holds the Docker modules' options for reaching a daemon, by name.
	Daemon map[string]any `json:"daemon"`
	// ExtraArgs are the docker program's global options, as one shell-quoted string.
	ExtraArgs  string `json:"extra_args"`
	Privileged bool   `json:"privileged"`
}

func (e *dockerEngine) run(p process) error {
	settings, err := e.settings(p.host)
	if err != nil {
		return err
	}
	daemon, err := docker.Connect(p.host, settings)
	if err != nil {
		return err
	}
	defer func() { _ = daemon.API.Close() }()
	ctx := p.host.Context
	created, err := daemon.API.ExecCreate(ctx, p.Container, client.ExecCreateOptions{
		Cmd: p.argv, User: p.User, WorkingDir: p.Dir, Env: environment(p.Env), Privileged: e.Privileged,
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return err
	}
	attached, err := daemon.API.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	go func() {
		// A command need not read all of its input.
		_, _ = io.Copy(attached.Conn, p.stdin)
		_ = attached.CloseWrite()
	}()
	_, err = stdcopy.StdCopy(p.stdout, p.stderr, attached.Reader)
	return err
}

// settings reads the daemon's options, and those flags of the docker program that say the same.
func (e *dockerEngine) settings(h *host.Host) (docker.Settings, error) {
	given := value.NewDict()
	for name, v := range e.Daemon {
		given.Set(name, v)
	}
	optionOf := map[string]string{
		"host": "docker_host", "tls": "tls", "tlsverify": "validate_certs",
		"tlscacert": "ca_path", "tlscert": "client_cert", "tlskey": "client_key",
	}
	flags := pflag.NewFlagSet("docker", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringP("host", "H", "", "")
	for _, name := range []string{"tls", "tlsverify"} {
		flags.Bool(name, false, "")
	}
	for _, name := range []string{"tlscacert", "tlscert", "tlskey"} {
		flags.String(name, "", "")
	}
	words, err := shellwords.Split(e.ExtraArgs)
	if err == nil {
		err = flags.Parse(words)
	}
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is not an option", flags.Arg(0))
	}
	if err != nil {
		return docker.Settings{}, fmt.Errorf("ansible_docker_extra_args may hold only --host and the --tls options: %w", err)
	}
	flags.Visit(func(flag *pflag.Flag) { given.Set(optionOf[flag.Name], flag.Value.String()) })
	return dockeroption.Parse(h, given)
}
