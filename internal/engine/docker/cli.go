package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/host"
)

// CLISettings say how the docker program reaches a daemon.
type CLISettings struct {
	DockerCLI, CLIContext, DockerHost, APIVersion string
	TLS, ValidateCerts                            bool
	TLSHostname, CAPath, ClientCert, ClientKey    string
}

// CLI runs the docker program, for Compose and Buildx, which the Engine API does not offer.
type CLI struct {
	host      *host.Host
	argv, env []string
}

// NewCLI returns a CLI. It starts no program.
func NewCLI(h *host.Host, s CLISettings) *CLI {
	c := &CLI{host: h, argv: []string{cmp.Or(s.DockerCLI, "docker"), "--host", cmp.Or(s.DockerHost, DefaultHost)}}
	if s.CLIContext != "" {
		c.argv[1], c.argv[2] = "--context", s.CLIContext
	}
	if s.ValidateCerts {
		c.argv = append(c.argv, "--tlsverify")
	} else if s.TLS {
		c.argv = append(c.argv, "--tls")
	}
	for _, flag := range [][]string{{"--tlscacert", s.CAPath}, {"--tlscert", s.ClientCert}, {"--tlskey", s.ClientKey}} {
		if flag[1] != "" {
			c.argv = append(c.argv, flag...)
		}
	}
	if s.TLSHostname != "" {
		c.env = append(c.env, "DOCKER_TLS_HOSTNAME="+s.TLSHostname)
	}
	if s.APIVersion != "" && s.APIVersion != "auto" {
		c.env = append(c.env, "DOCKER_API_VERSION="+s.APIVersion)
	}
	return c
}

// Argv returns a whole command line.
func (c *CLI) Argv(args ...string) []string { return slices.Concat(c.argv, args) }

// Run runs a command whose Argv begins with the subcommand. A change may pull or build, so it only has to make progress.
func (c *CLI) Run(command host.Command) (host.Output, error) {
	subcommand := command.Argv[0]
	command.Argv, command.Env = c.Argv(command.Argv...), slices.Concat(c.env, command.Env)
	if command.Changes {
		command.Timeout, command.ShowOutput = host.NoTimeout, true
		command.IdleTimeout, command.IsHelper = c.host.IdleLimit(host.ProgramIdle), isBuildStep
	}
	output, err := c.host.Run(command)
	switch {
	case errors.Is(err, host.ErrMissing):
		err = fmt.Errorf("%w; install Docker's client, or name it with docker_cli", err)
	case errors.Is(err, host.ErrIdle):
		err = fmt.Errorf("%w, and was stopped; %s", err, host.IdleAdvice)
	case err != nil && (subcommand == "compose" || subcommand == "buildx") && lacksPlugin(output.Stderr):
		err = fmt.Errorf("%s does not have the %s plugin installed", c.argv[0], subcommand)
	}
	return output, err
}

// isBuildStep recognises the runtime of a RUN line, which the daemon starts. Its work is the build's progress.
func isBuildStep(argv []string) bool {
	return strings.HasSuffix(argv[0], "runc") && slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, "/buildkit/") })
}

// lacksPlugin recognises the docker program's own complaint. It takes the plugin's first flag for one of its own.
func lacksPlugin(stderr string) bool {
	return strings.Contains(stderr, "is not a docker command") || strings.Contains(stderr, "unknown command: docker") ||
		(strings.Contains(stderr, "unknown flag") && strings.Contains(stderr, "'docker --help'"))
}

// Query asks something that changes nothing, and returns the standard output.
func (c *CLI) Query(args ...string) (string, error) {
	output, err := c.Run(host.Command{Argv: args})
	return output.Stdout, err
}

// Images describes those of the images that exist.
func (c *CLI) Images(names ...string) (images []Image, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	output, err := c.Run(host.Command{Argv: append([]string{"image", "inspect", "--"}, names...)})
	if err != nil && !strings.Contains(strings.ToLower(output.Stderr), "no such image") {
		return nil, err
	}
	for _, item := range gjson.Parse(output.Stdout).Array() {
		images = append(images, Image{Object: Object{ID: item.Get("Id").Str, JSON: []byte(item.Raw)}})
	}
	return images, nil
}
