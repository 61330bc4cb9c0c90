package podman

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
)

var (
	loginRegistryOption = option.Option{Name: "registry", Doc: "The registry. Unset, it is the first that `registries.conf` searches."}
	loginAuthfileOption = option.Option{Name: "authfile", Type: option.Path,
		Doc: "The file that holds logins. Podman's default is in the runtime folder, and does not outlast a reboot."}
	loginReturns = []module.Return{
		{Name: "stdout", Doc: "What Podman printed."},
		{Name: "stderr", Doc: "What Podman printed as errors."},
	}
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
		loginRegistryOption,
		{Name: "username", Doc: "The user. Unset, the stored login is checked."},
		{Name: "password", Secret: true, Doc: "The password or token."},
		{Name: "secret", Doc: "The Podman secret that holds the password."},
		loginAuthfileOption,
		{Name: "certdir", Type: option.Path, Doc: "A folder with certificates for the registry."},
		{Name: "tlsverify", Type: option.Bool, Doc: "Demand HTTPS and a valid certificate. Unset, `registries.conf` decides."},
		executableOption,
	},
	Rules: []option.Rule{option.Needs("password", "username"), option.Exclusive("password", "secret")},
	Examples: `- name: Log in
  gopack.core.podman_login:
    registry: registry.example.com
    username: deploy
    password: "{{ registry_token }}"
`,
	Returns: loginReturns,
	Plan:    planLogin,
}

// Logout is podman_logout.
var Logout = &module.Module{
	Name: "podman_logout", Peers: []string{"containers.podman.podman_logout"}, Group: "podman",
	Summary:     "Log Podman out of a registry",
	Description: []string{"Removes a stored login. With none stored, nothing changes."},
	Options: option.Table{
		loginRegistryOption,
		{Name: "all", Type: option.Bool, Doc: "Remove the logins for all registries."},
		loginAuthfileOption,
		{Name: "ignore_docker_credentials", Type: option.Bool, Doc: "Do not fail if the login is Docker's, which Podman uses but cannot remove."},
		executableOption,
	},
	Rules: []option.Rule{option.Exclusive("registry", "all"), option.Exclusive("ignore_docker_credentials", "all")},
	Examples: `- name: Log out
  gopack.core.podman_logout:
    registry: registry.example.com
`,
	Returns: loginReturns,
	Plan:    planLogout,
}

// loginTask is a login or a logout.
type loginTask struct {
	*module.Call
	podman *engine
	files  []string
	// key is the registry as the auth file spells it.
	key string
}

func newLoginTask(call *module.Call, needsRegistry bool) (*loginTask, error) {
	t := &loginTask{Call: call, podman: newEngine(call, call.Args.String("executable")),
		files: authFiles(call.Args.String("authfile")), key: loginKey(call.Args.String("registry"))}
	call.Result["stdout"], call.Result["stderr"] = "", ""
	if t.key != "" || !needsRegistry {
		return t, nil
	}
	registries, err := searchedRegistries(t.podman)
	if err != nil {
		return nil, err
	}
	if len(registries) == 0 {
		return nil, errors.New("registries.conf names no registry to search, so the task needs `registry`")
	}
	t.key = registries[0]
	return t, nil
}

func searchedRegistries(podman *engine) ([]string, error) {
	info, err := podman.queryJSON("info", "--format", "json")
	return textsOfArray(info.Get("registries.search")), err
}

// run runs the command, and reports whether the stored logins changed. Podman rewrites the file without a lock of its own.
func (t *loginTask) run(in invocation) (changed bool, err error) {
	if path := t.Args.String("authfile"); path != "" {
		in.args = append(in.args, "--authfile", path)
	}
	if registry := t.Args.String("registry"); registry != "" {
		in.args = append(in.args, "--", registry)
	}
	slot, err := replace.Take("podman login", t.files[0])
	if err != nil {
		return false, err
	}
	defer slot.Release()
	before := storedLogins(t.files)
	in.timeout = t.podman.patience
	output, err := t.podman.changeWith(in)
	t.Result["stdout"], t.Result["stderr"] = output.Stdout, output.Stderr
	return !maps.Equal(before, storedLogins(t.files)), err
}

// credentials returns the login to store, or no user name if the stored one is only to be checked.
func (t *loginTask) credentials() (username, password string, err error) {
	username, password = t.Args.String("username"), t.Args.String("password")
	if name := t.Args.String("secret"); name != "" {
		secret, err := t.podman.inspect("secret", name)
		if err != nil {
			return "", "", err
		}
		if !secret.Exists() {
			return "", "", fmt.Errorf("there is no secret named %s to take the password from", name)
		}
		data, err := readSecretData(t.podman, secret)
		if err != nil {
			return "", "", err
		}
		password = string(data)
		t.Hide(password)
		if username == "" {
			username = name
		}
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

func planLogin(call *module.Call) (*module.Plan, error) {
	t, err := newLoginTask(call, true)
	if err != nil {
		return nil, err
	}
	username, password, err := t.credentials()
	if err != nil {
		return nil, err
	}
	in := invocation{args: []string{"login"}}
	if username != "" {
		in.args, in.stdin = append(in.args, "--username", username, "--password-stdin"), strings.NewReader(password)
	}
	if dir := call.Args.String("certdir"); dir != "" {
		in.args = append(in.args, "--cert-dir", dir)
	}
	if call.Args.Has("tlsverify") {
		in.args = append(in.args, "--tls-verify="+strconv.FormatBool(call.Args.Bool("tlsverify")))
	}
	plan := &module.Plan{Changed: username != "" && storedLogins(t.files)[t.key] != encodeLogin(username, password)}
	plan.Apply = func() (err error) {
		if plan.Changed, err = t.run(in); err != nil && username == "" {
			return fmt.Errorf("no stored login works for %s, so the task needs `username` and `password`: %w", t.key, err)
		} else if err != nil {
			return fmt.Errorf("cannot log in to %s as %s: %w", t.key, username, err)
		}
		return nil
	}
	return plan, nil
}

func planLogout(call *module.Call) (*module.Plan, error) {
	all := call.Args.Bool("all")
	t, err := newLoginTask(call, !all)
	if err != nil {
		return nil, err
	}
	in, logins := invocation{args: []string{"logout"}}, storedLogins(t.files)
	_, stored := logins[t.key]
	if all {
		in.args, stored = append(in.args, "--all"), len(logins) > 0
	}
	plan := &module.Plan{Changed: stored}
	plan.Apply = func() (err error) {
		plan.Changed, err = t.run(in)
		said := strings.ToLower(t.podman.last.Stdout + t.podman.last.Stderr)
		switch {
		case strings.Contains(said, "existing credentials were established via"):
			if !call.Args.Bool("ignore_docker_credentials") {
				return fmt.Errorf("the login for %s is Docker's: use `docker logout`, or set `ignore_docker_credentials`", t.key)
			}
		case err != nil && (stored || !slices.ContainsFunc([]string{"not logged into", "no such file"}, func(phrase string) bool { return strings.Contains(said, phrase) })):
			return fmt.Errorf("cannot log out: %w", err)
		}
		return nil
	}
	return plan, nil
}
