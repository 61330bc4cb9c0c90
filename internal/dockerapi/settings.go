// Package dockerapi connects to a Docker daemon as a task's options and the DOCKER_* variables say.
package dockerapi

import (
	"time"

	"gopack/internal/option"
	"gopack/internal/value"
)

// Options returns the options that every Docker module shares.
func Options() option.Table {
	return option.Table{
		{Name: "docker_host", Aliases: []string{"docker_url"}, Default: defaultHost, Env: []string{"DOCKER_HOST"},
			Doc: "The daemon's address: `unix://PATH`, `tcp://HOST:PORT` or `ssh://[USER@]HOST[:PORT]`."},
		{Name: "api_version", Aliases: []string{"docker_api_version"}, Default: "auto", Env: []string{"DOCKER_API_VERSION"},
			Doc: "The version of the Engine API to speak. `auto` takes the newest that both sides know."},
		{Name: "timeout", Type: option.Int, Default: 60, Env: []string{"DOCKER_TIMEOUT"},
			Doc: "Seconds to wait for an answer from the daemon."},
		{Name: "tls", Type: option.Bool, Default: false, Env: []string{"DOCKER_TLS"},
			Doc: "Encrypt a TCP connection. Without `validate_certs` the daemon's certificate is not checked."},
		{Name: "validate_certs", Aliases: []string{"tls_verify"}, Type: option.Bool, Default: false, Env: []string{"DOCKER_TLS_VERIFY"},
			Doc: "Encrypt a TCP connection and check the daemon's certificate."},
		{Name: "tls_hostname", Env: []string{"DOCKER_TLS_HOSTNAME"},
			Doc: "The name that the daemon's certificate must carry, if not the one in `docker_host`."},
		{Name: "ca_path", Aliases: []string{"ca_cert", "tls_ca_cert", "cacert_path"}, Type: option.Path,
			Doc: "The authority that signed the daemon's certificate. Unset, `ca.pem` in `$DOCKER_CERT_PATH`."},
		{Name: "client_cert", Aliases: []string{"tls_client_cert", "cert_path"}, Type: option.Path,
			Doc: "The certificate to show the daemon. Unset, `cert.pem` in `$DOCKER_CERT_PATH`."},
		{Name: "client_key", Aliases: []string{"tls_client_key", "key_path"}, Type: option.Path,
			Doc: "The key of `client_cert`. Unset, `key.pem` in `$DOCKER_CERT_PATH`."},
		{Name: "use_ssh_client", Type: option.Bool, Default: false,
			Doc: "Asks for the `ssh` program to reach an `ssh://` address, which is how it is reached in any case."},
	}
}

const defaultHost = "unix:///var/run/docker.sock"

// Settings say how to reach a daemon.
type Settings struct {
	Host, APIVersion string
	Timeout          time.Duration
	TLS, Verify      bool
	TLSHostname      string
	CA, Cert, Key    string
}

// FromArgs reads the settings from arguments whose table includes Options.
func FromArgs(args option.Args) Settings {
	return Settings{
		Host: args.String("docker_host"), APIVersion: args.String("api_version"),
		Timeout: time.Duration(args.Int("timeout")) * time.Second,
		TLS:     args.Bool("tls"), Verify: args.Bool("validate_certs"), TLSHostname: args.String("tls_hostname"),
		CA: args.String("ca_path"), Cert: args.String("client_cert"), Key: args.String("client_key"),
	}
}

// Parse reads the settings from values named as in Options. What is nil or missing comes from the environment.
func Parse(given *value.Dict) (Settings, error) {
	args, err := new(option.Parser).Parse(Options(), nil, given)
	return FromArgs(args), err
}
