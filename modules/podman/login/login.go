package login

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

// Login is podman_login.
var Login = &module.Module{
	Name: "podman_login", Peers: []string{"containers.podman.podman_login"}, Group: "podman",
	Summary: "Log Podman in to a registry",
	Description: []string{
		"Has the registry check a login, and stores it. The same login again is no change. The password goes to Podman on its standard input.",
		"Check mode compares with the stored login and does not ask the registry.",
	},
	Options: option.Table{
		registryOption,
		{Name: "username", Doc: "The user. Unset, the stored login is checked."},
		{Name: "password", Secret: true, Doc: "The password or token."},
		{Name: "secret", Doc: "The Podman secret that holds the password."},
		authfileOption,
		{Name: "certdir", Type: option.Path, Doc: "A folder with certificates for the registry."},
		{Name: "tlsverify", Type: option.Bool, Doc: "Demand HTTPS and a valid certificate. Unset, `registries.conf` decides."},
		common.ExecutableOption,
	},
	Rules: []option.Rule{option.Needs("password", "username"), option.Exclusive("password", "secret")},
	Examples: `- name: Log in
  gopack.core.podman_login:
    registry: registry.example.com
    username: deploy
    password: "{{ registry_token }}"
`,
	Returns: returns,
	Logic:   module.Converges(logIn),
}

type loginOptions struct {
	sharedOptions
	Username, Password, Secret, Certdir string
	TLSVerify                           *bool
}

func logIn(call *module.Call, o *loginOptions) error {
	t, err := newTask(call, o.sharedOptions, true)
	if err != nil {
		return err
	}
	username, password, err := t.credentials(o)
	if err != nil {
		return err
	}
	command := host.Command{Argv: []string{"login"}}
	if username != "" {
		command.Argv, command.Stdin = append(command.Argv, "--username", username, "--password-stdin"), strings.NewReader(password)
	}
	command.Argv = append(command.Argv, common.TextFlag("--cert-dir", o.Certdir)...)
	if o.TLSVerify != nil {
		command.Argv = append(command.Argv, "--tls-verify="+strconv.FormatBool(*o.TLSVerify))
	}
	willChange := func(stored map[string]string) bool {
		return username != "" && stored[t.key] != podman.EncodeLogin(username, password)
	}
	return t.converge(command, willChange, func(err error) error {
		if err != nil && username == "" {
			return fmt.Errorf("no stored login works for %s, so the task needs `username` and `password`: %w", t.key, err)
		} else if err != nil {
			return fmt.Errorf("cannot log in to %s as %s: %w", t.key, username, err)
		}
		return nil
	})
}

// credentials returns the login to store. With no user name, the stored login is only checked.
func (t *task) credentials(o *loginOptions) (username, password string, err error) {
	username, password = cmp.Or(o.Username, o.Secret), o.Password
	if o.Secret != "" {
		secret, err := podman.Inspect[podman.Secret](t.client, "secret", o.Secret)
		if secret == nil || !podman.IsCalled(o.Secret, secret.Spec.Name, secret.ID) {
			return "", "", cmp.Or(err, fmt.Errorf("there is no secret named %s to take the password from", o.Secret))
		}
		data, err := t.client.SecretData(secret)
		if err != nil {
			return "", "", err
		}
		password = string(data)
		t.call.Hide(password)
	}
	password = strings.TrimRight(password, "\r\n")
	switch {
	case username != "" && password == "":
		err = errors.New("username needs a password or a secret, and neither may be empty")
	case strings.Contains(password, "\n"):
		err = errors.New("the password has several lines, which Podman would join; give it on one line, as with `to_json` for a key file")
	}
	return username, password, err
}
