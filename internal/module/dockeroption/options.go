// Package dockeroption declares the options that say how to reach a Docker daemon. The modules and the connection share them.
package dockeroption

import (
	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Table returns the options.
func Table() option.Table {
	return option.Table{
		{Name: "docker_host", SecretsIn: option.PasswordsInURL, Aliases: []string{"docker_url"}, Default: docker.DefaultHost, Env: []string{"DOCKER_HOST"},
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

// Options holds the values of Table. A module's struct of options embeds it.
type Options struct {
	docker.Settings
	// UseSSHClient decides nothing, because the ssh program is the only way in which we reach an ssh:// address.
	UseSSHClient bool
}

// Parse reads the settings from values that are named as in Table. What is nil or missing comes from the environment.
func Parse(h *host.Host, given *value.Dict) (docker.Settings, error) {
	args, err := (&option.Parser{Host: h}).Parse(Table(), nil, given)
	if err != nil {
		return docker.Settings{}, err
	}
	options, err := option.Read[Options](args)
	return options.Settings, err
}
