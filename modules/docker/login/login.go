// Package login holds docker_login.
package login

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/modules/docker/common"
)

// Module is docker_login.
var Module = &module.Module{
	Name: "docker_login", Peers: []string{"community.docker.docker_login"}, Group: "docker",
	Summary: "Log in to a registry for Docker, or out",
	Description: []string{"Has the daemon try the login, and then stores it as `docker login` does: in `config.json`, or in the credential helper " +
		"that this file names. A login that is stored already is not tried again. The rest of the file stays as it is."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "registry_url", Aliases: []string{"registry", "url"}, Default: docker.DefaultRegistry, Doc: "The registry."},
		{Name: "username", Doc: "The user's name there."},
		{Name: "password", Secret: true, Doc: "The user's password or token."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the login is stored."},
		{Name: "reauthorize", Aliases: []string{"reauth"}, Type: option.Bool, Default: false, Doc: "Try and store the login although it is stored already."},
		{Name: "config_path", Aliases: []string{"dockercfg_path"}, Type: option.Path, Default: "~/.docker/config.json", Doc: "The client's configuration file."},
	}),
	Rules: []option.Rule{option.NeedsIf("state", "present", "username", "password")},
	Examples: `- name: Log in
  gopack.core.docker_login:
    registry_url: registry.example.com
    username: deploy
    password: "{{ registry_password }}"
`,
	Returns: []module.Return{{Name: "login_result", Type: option.Dict, Doc: "The daemon's answer, or the `username` and `serveraddress` of a stored login."}},
	Logic:   module.Converges(run),
}

type options struct {
	common.APIOptions
	RegistryURL, Username, Password, State, ConfigPath string
	Reauthorize                                        bool
}

type task struct {
	*options
	call   *module.Call
	daemon *docker.Client
	path   string
	// tried reports that the registry has accepted the login. The plan is made twice, and asks once.
	tried bool
}

func run(call *module.Call, o *options) (err error) {
	t := &task{options: o, call: call, path: fileattr.Follow(call.Host.Abs(o.ConfigPath))}
	if t.daemon, err = o.Connect(call); err != nil {
		return err
	}
	call.Result["login_result"] = map[string]any{}
	_, err = call.Converge(file.Resource(t.path, t.plan))
	return err
}

func (t *task) plan() (*converge.Change, error) {
	stored, err := t.daemon.StoredLogin(t.path, t.RegistryURL)
	present := t.State == "present"
	same := stored.Exists && stored.Username == t.Username && stored.Password == t.Password
	switch {
	case err != nil || (!present && !stored.Exists):
		return nil, err
	case present && same && !t.Reauthorize:
		t.call.Result["login_result"] = map[string]any{"username": t.Username, "serveraddress": t.RegistryURL, "email": nil}
		return nil, nil
	case present && !t.tried:
		answer, err := t.daemon.CheckLogin(t.RegistryURL, t.Username, t.Password)
		if err != nil {
			return nil, fmt.Errorf("Logging into %s for user %s failed - %w", t.RegistryURL, t.Username, err) //nolint:staticcheck // Plays match the peer's words.
		}
		t.call.Hide(answer.Get("IdentityToken").Str)
		t.call.Result["login_result"], t.tried = answer.Value(), true
	}
	switch {
	case present && same:
		return nil, nil
	case stored.Helper == "":
		return t.planFile()
	case present:
		return converge.Do(func() error { return t.daemon.StoreInHelper(stored.Helper, t.RegistryURL, t.Username, t.Password) }), nil
	}
	return converge.Do(func() error { return t.daemon.EraseFromHelper(stored.Helper, t.RegistryURL) }), nil
}

func (t *task) planFile() (*converge.Change, error) {
	old, err := file.Read(t.path)
	if err != nil {
		return nil, err
	}
	// StoredLogin has refused a file that is not JSON. One that is empty or null leaves the maps as they are, or nil.
	var config, auths map[string]json.RawMessage
	_ = json.Unmarshal(bytes.TrimPrefix(old.Content, []byte("\ufeff")), &config)
	_ = json.Unmarshal(config["auths"], &auths)
	if config == nil {
		config = map[string]json.RawMessage{}
	}
	if auths == nil {
		auths = map[string]json.RawMessage{}
	}
	if delete(auths, t.RegistryURL); t.State == "present" {
		auths[t.RegistryURL] = []byte(common.JSON(map[string]string{"auth": base64.StdEncoding.EncodeToString([]byte(t.Username + ":" + t.Password))}))
	}
	config["auths"] = []byte(common.JSON(auths))
	content, err := json.MarshalIndent(config, "", "\t")
	if err != nil {
		return nil, err
	}
	return file.File{Path: t.path, Content: append(content, '\n'), Perm: 0o600, DirPerm: 0o700, Secret: true}.PlanFrom(t.call.Host, old)
}
