// Package info holds the modules that describe what Podman has, such as podman_container_info.
package info

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/workload"
)

// The modules, one for each kind of thing.
var (
	Container = subject{kind: "container", list: "container ls --all --quiet", manyNames: true}.module()
	Pod       = subject{kind: "pod", list: "pod ls --quiet"}.module()
	Image     = subject{kind: "image", list: "image ls --quiet", manyNames: true}.module()
	Network   = subject{kind: "network", list: "network ls --quiet", mustExist: true}.module()
	Volume    = subject{kind: "volume", list: "volume ls --quiet", mustExist: true}.module()
	Secret    = subject{kind: "secret", list: "secret ls --quiet", mustExist: true}.module()
)

// subject holds what the modules differ in.
type subject struct {
	kind, list string
	// manyNames makes `name` a list. mustExist makes an unknown name a failure, which playbooks test for.
	manyNames, mustExist bool
}

func (k subject) module() *module.Module {
	name := option.Option{Name: "name", Doc: "The " + k.kind + " to describe. Unset, all are described."}
	if k.manyNames {
		name = option.Option{Name: "name", Type: option.List, Elements: option.Str, Doc: "The " + k.kind + "s to describe. Unset, all are described."}
	}
	unknown := "A name that does not exist is left out of the result."
	if k.mustExist {
		unknown = "A name that does not exist fails the task."
	}
	m := &module.Module{
		Name: "podman_" + k.kind + "_info", Peers: []string{"containers.podman.podman_" + k.kind + "_info"}, Group: "podman",
		Summary:     "Describe Podman " + k.kind + "s",
		Description: []string{"Returns what `podman " + k.kind + " inspect` says, and changes nothing. " + unknown},
		Options:     option.Table{name, common.ExecutableOption},
		Examples:    "- name: Describe every " + k.kind + "\n  gopack.core.podman_" + k.kind + "_info:\n  register: found\n",
		Returns: []module.Return{
			{Name: k.kind + "s", Type: option.List, Doc: "One mapping for each " + k.kind + "."},
			{Name: "stderr", Doc: "What Podman said of names that do not exist."},
		},
	}
	switch {
	case k.manyNames:
		m.Logic = module.Plans(func(call *module.Call, o *listOptions) (*module.Plan, error) {
			return nil, k.describe(call, podman.New(call.Host, o.Executable), o.Name, false)
		})
	case k.kind != "secret":
		m.Logic = module.Plans(func(call *module.Call, o *nameOptions) (*module.Plan, error) {
			return nil, k.describe(call, podman.New(call.Host, o.Executable), o.names(), false)
		})
	default:
		m.Logic = module.Plans(func(call *module.Call, o *secretOptions) (*module.Plan, error) {
			return nil, k.describe(call, podman.New(call.Host, o.Executable), o.names(), o.ShowSecret)
		})
		m.Options = append(m.Options, option.Option{Name: "showsecret", Type: option.Bool, Default: false,
			Doc: "Also return each secret's data, as `SecretData`. Set `no_log` on the task."})
	}
	return m
}

type listOptions struct {
	Name       []string
	Executable string
}

type nameOptions struct{ Name, Executable string }

type secretOptions struct {
	nameOptions
	ShowSecret bool
}

func (o nameOptions) names() []string {
	if o.Name == "" {
		return nil
	}
	return []string{o.Name}
}

func (k subject) describe(call *module.Call, client *podman.Client, names []string, showSecret bool) error {
	named := len(names) > 0
	if !named {
		text, err := client.Query(strings.Fields(k.list)...)
		if err != nil {
			return fmt.Errorf("cannot list %ss: %w", k.kind, err)
		}
		// An image is listed once for each of its tags.
		names = slices.Compact(strings.Fields(text))
	}
	found, missing, err := inspectAll(client, k.kind, names)
	if err != nil {
		return fmt.Errorf("cannot describe %ss: %w", k.kind, err)
	}
	if named && k.mustExist && len(missing) > 0 {
		return fmt.Errorf("cannot describe %s %s: %s", k.kind, names[0], missing[0])
	}
	described := make([]any, len(found))
	for i, item := range found {
		if described[i] = item.Raw; k.kind == "container" {
			described[i] = workload.ContainerFacts(call, item.Raw)
		} else if showSecret {
			if described[i], err = withSecretData(client, item.Raw); err != nil {
				return err
			}
		}
	}
	call.Result[k.kind+"s"], call.Result["stderr"] = described, strings.Join(missing, "\n")
	return nil
}

func withSecretData(client *podman.Client, description json.RawMessage) (fields map[string]any, err error) {
	var secret podman.Secret
	if err := errors.Join(json.Unmarshal(description, &secret), json.Unmarshal(description, &fields)); err != nil {
		return nil, err
	}
	data, err := client.SecretData(&secret)
	fields["SecretData"] = string(data)
	return fields, err
}

// inspectAll describes those of the names that exist, and returns what Podman said of the others.
// One missing name fails the whole command, so each half of the names is then asked for separately.
func inspectAll(client *podman.Client, kind string, names []string) (found []*podman.Document, missing []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	all, err := podman.List[podman.Document](client, append([]string{kind, "inspect", "--"}, names...)...)
	if !podman.IsNotFound(err) {
		return all, nil, err
	}
	if len(names) == 1 {
		return nil, []string{err.Error()}, nil
	}
	for half := range slices.Chunk(names, (len(names)+1)/2) {
		some, others, err := inspectAll(client, kind, half)
		if err != nil {
			return nil, nil, err
		}
		found, missing = append(found, some...), append(missing, others...)
	}
	return found, missing, nil
}
