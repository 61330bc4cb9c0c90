package podman

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
)

// The modules that only look.
var (
	ContainerInfo = infoKind{kind: "container", list: "container ls --all --quiet", manyNames: true}.module()
	PodInfo       = infoKind{kind: "pod", list: "pod ls --quiet"}.module()
	ImageInfo     = infoKind{kind: "image", list: "image ls --quiet", manyNames: true}.module()
	NetworkInfo   = infoKind{kind: "network", list: "network ls --quiet", mustExist: true}.module()
	VolumeInfo    = infoKind{kind: "volume", list: "volume ls --quiet", mustExist: true}.module()
	SecretInfo    = infoKind{kind: "secret", list: "secret ls --quiet", mustExist: true}.module()
)

// infoKind holds what the _info modules differ in.
type infoKind struct {
	kind, list string
	// manyNames makes `name` a list. mustExist makes an unknown name a failure, which playbooks test for.
	manyNames, mustExist bool
}

func (k infoKind) module() *module.Module {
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
		Options:     option.Table{name, executableOption},
		Examples:    "- name: Describe every " + k.kind + "\n  gopack.core.podman_" + k.kind + "_info:\n  register: found\n",
		Returns: []module.Return{
			{Name: k.kind + "s", Type: option.List, Doc: "One mapping for each " + k.kind + "."},
			{Name: "stderr", Doc: "What Podman said of names that do not exist."},
		},
		Plan: k.plan,
	}
	if k.kind == "secret" {
		m.Options = append(m.Options, option.Option{Name: "showsecret", Type: option.Bool, Default: false,
			Doc: "Also return each secret's data, as `SecretData`. Set `no_log` on the task."})
	}
	return m
}

func (k infoKind) plan(call *module.Call) (*module.Plan, error) {
	podman := newEngine(call, call.Args.String("executable"))
	var names []string
	if k.manyNames {
		names = call.Args.Strings("name")
	} else if name := call.Args.String("name"); name != "" {
		names = []string{name}
	}
	named := len(names) > 0
	if !named {
		text, err := podman.query(strings.Fields(k.list)...)
		if err != nil {
			return nil, fmt.Errorf("cannot list %ss: %w", k.kind, err)
		}
		// An image is listed once for each of its tags.
		names = slices.Compact(strings.Fields(text))
	}
	found, missing, err := inspectAll(podman, k.kind, names)
	if err != nil {
		return nil, fmt.Errorf("cannot describe %ss: %w", k.kind, err)
	}
	if named && k.mustExist && len(missing) > 0 {
		return nil, fmt.Errorf("cannot describe %s %s: %s", k.kind, names[0], missing[0])
	}
	described := []any{}
	for _, item := range found {
		if k.kind != "secret" || !call.Args.Bool("showsecret") {
			described = append(described, facts(item))
			continue
		}
		data, err := readSecretData(podman, item)
		if err != nil {
			return nil, err
		}
		fields := map[string]any{}
		if err := json.Unmarshal([]byte(item.Raw), &fields); err != nil {
			return nil, err
		}
		fields["SecretData"] = string(data)
		described = append(described, fields)
	}
	call.Result[k.kind+"s"], call.Result["stderr"] = described, strings.Join(missing, "\n")
	return &module.Plan{}, nil
}

// inspectAll describes those of the names that exist, and returns what Podman said of the others.
func inspectAll(podman *engine, kind string, names []string) (found []gjson.Result, missing []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	all, err := podman.queryJSON(append([]string{kind, "inspect", "--"}, names...)...)
	if !isNotFound(err) {
		return all.Array(), nil, err
	}
	if len(names) == 1 {
		return nil, []string{err.Error()}, nil
	}
	for half := range slices.Chunk(names, (len(names)+1)/2) {
		some, others, err := inspectAll(podman, kind, half)
		if err != nil {
			return nil, nil, err
		}
		found, missing = append(found, some...), append(missing, others...)
	}
	return found, missing, nil
}
