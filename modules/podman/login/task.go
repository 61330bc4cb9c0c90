// Package login holds the modules podman_login and podman_logout.
package login

import (
	"cmp"
	"errors"
	"maps"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

var (
	registryOption = option.Option{Name: "registry", Doc: "The registry. Unset, it is the first that `registries.conf` searches."}
	authfileOption = option.Option{Name: "authfile", Type: option.Path,
		Doc: "The file that holds logins. Podman's default is in the runtime folder, and does not outlast a reboot."}
	returns = []module.Return{
		{Name: "stdout", Doc: "What Podman printed."},
		{Name: "stderr", Doc: "What Podman printed as errors."},
	}
)

// sharedOptions are those of both a login and a logout.
type sharedOptions struct{ Registry, Authfile, Executable string }

// task is a login or a logout.
type task struct {
	sharedOptions
	call   *module.Call
	client *podman.Client
	files  []string
	// key is the registry as the auth file spells it.
	key string
}

func newTask(call *module.Call, o sharedOptions, needsRegistry bool) (*task, error) {
	client := podman.New(call.Host, o.Executable)
	t := &task{sharedOptions: o, call: call, client: client, files: client.AuthFiles(o.Authfile), key: podman.LoginKey(o.Registry)}
	if t.key != "" || !needsRegistry {
		return t, nil
	}
	registries, err := client.SearchedRegistries()
	if len(registries) == 0 {
		return nil, cmp.Or(err, errors.New("registries.conf names no registry to search, so the task needs `registry`"))
	}
	t.key = registries[0]
	return t, nil
}

// converge always runs the command, since only Podman can ask the registry or see Docker's logins.
// willChange tells from the stored logins whether they will change. judge turns Podman's failure into the task's.
func (t *task) converge(command host.Command, willChange func(stored map[string]string) bool, judge func(error) error) error {
	command.Argv, command.Changes = append(command.Argv, common.TextFlag("--authfile", t.Authfile)...), true
	command.Argv = append(command.Argv, common.TextFlag("--", t.Registry)...)
	// Podman rewrites the file without a lock of its own, so the file is the resource.
	_, err := t.call.Converge(converge.Resource{Kind: "auth file", Name: t.files[0], Scope: common.Scope("login"), Plan: func() (*converge.Change, error) {
		before := podman.StoredLogins(t.files)
		step := converge.Step{Effect: converge.MayChange, Do: func() error {
			_, err := t.client.Run(command)
			if err = judge(err); err == nil && maps.Equal(before, podman.StoredLogins(t.files)) {
				return converge.ErrUnchanged
			}
			return err
		}}
		if willChange(before) {
			step.Effect = converge.Changes
		}
		return &converge.Change{Steps: []converge.Step{step}}, nil
	}})
	t.call.Result["stdout"], t.call.Result["stderr"] = t.client.LastOutput.Stdout, t.client.LastOutput.Stderr
	return err
}
