// Package prune holds podman_prune.
package prune

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/prune"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// Module is podman_prune.
var Module = &module.Module{
	Name: "podman_prune", Peers: []string{"containers.podman.podman_prune"}, Group: "podman",
	Summary: "Remove what Podman does not use",
	Description: []string{"Prunes stopped containers, and unused images, networks and volumes. Check mode lists what would go. " +
		"What a rollback under way may need is left, with a warning."},
	Options: option.Table{
		{Name: "container", Type: option.Bool, Default: false, Doc: "Remove the containers that do not run and are in no pod."},
		filtersOption("container", ""),
		{Name: "image", Type: option.Bool, Default: false, Doc: "Remove the images that have no name and no container."},
		filtersOption("image", " With `dangling_only: false`, those with a name go too. With `external: true`, so do those that only a build's container uses."),
		{Name: "network", Type: option.Bool, Default: false, Doc: "Remove the networks that no container is on."},
		filtersOption("network", ""),
		{Name: "volume", Type: option.Bool, Default: false, Doc: "Remove the volumes that no container has, with their data."},
		filtersOption("volume", ""),
		{Name: "system", Type: option.Bool, Default: false, Doc: "Prune the stopped pods, and the containers, networks and images."},
		{Name: "system_all", Type: option.Bool, Default: false, Doc: "With `system`, remove the unused images that have a name too."},
		{Name: "system_volumes", Type: option.Bool, Default: false, Doc: "With `system`, prune the volumes too."},
		common.ExecutableOption,
	},
	Examples: "- name: Remove the images that no container uses\n  gopack.core.podman_prune:\n    image: true\n    image_filters: {dangling_only: false}\n",
	Returns: slices.Concat(returns("container", "IDs"), returns("image", "IDs"), returns("network", "names"), returns("volume", "names"), []module.Return{
		{Name: "system", Type: option.Dict, When: "with `system`", Doc: "`changed`, Podman's lines of output as `system`, and `errors`."},
	}),
	Logic: module.Converges(run),
}

func filtersOption(kind, more string) option.Option {
	return option.Option{Name: kind + "_filters", Type: option.Dict, Doc: "Which of them: `until`, `label` and `label!`. A label may be a mapping." + more}
}

func returns(kind, what string) []module.Return {
	return []module.Return{
		{Name: kind + "s", Type: option.List, When: "with `" + kind + "`", Doc: "The " + what + " of the removed " + kind + "s."},
		{Name: kind, Type: option.Dict, When: "with `" + kind + "`", Doc: "`changed`, that list as `" + kind + "`, and `errors`."},
	}
}

type options struct {
	Container, Image, Network, Volume, System, SystemAll, SystemVolumes bool
	ContainerFilters, ImageFilters, NetworkFilters, VolumeFilters       *value.Dict
	Executable                                                          string
}

type task struct {
	*options
	call      *module.Call
	client    *podman.Client
	inventory *prune.Inventory
}

// target is one of Podman's prune commands.
type target struct {
	name  string
	flags []string
	// kinds are what it removes, in order.
	kinds []string
	// namedImages and external widen the choice of images.
	namedImages, external bool
	// matches is nil if a filter is one that only Podman knows. unknown then says which.
	matches func(prune.Item) bool
	unknown error
}

func run(call *module.Call, o *options) (err error) {
	t := &task{options: o, call: call, client: podman.New(call.Host, o.Executable)}
	var targets []target
	for i, wanted := range []bool{o.Container, o.Image, o.Network, o.Volume} {
		if wanted {
			filters := []*value.Dict{o.ContainerFilters, o.ImageFilters, o.NetworkFilters, o.VolumeFilters}[i]
			targets = append(targets, t.target([]string{"container", "image", "network", "volume"}[i], filters))
		}
	}
	if o.System {
		system := t.target("system", nil)
		system.kinds, system.namedImages = []string{"pod", "container", "network", "image"}, o.SystemAll
		if o.SystemAll {
			system.flags = append(system.flags, "--all")
		}
		if o.SystemVolumes {
			system.flags, system.kinds = append(system.flags, "--volumes"), append(system.kinds, "volume")
		}
		targets = append(targets, system)
	}
	for i := 0; err == nil && i < len(targets); i++ {
		_, err = call.Converge(converge.Resource{Kind: "prune", Plan: func() (*converge.Change, error) { return t.plan(targets[i]) }})
	}
	return err
}

func (t *task) target(kind string, given *value.Dict) target {
	found, filters := target{name: kind, kinds: []string{kind}}, map[string][]string{}
	for key, item := range given.All() {
		truth, err := strconv.ParseBool(value.Str(item))
		truth = truth || (err != nil && !slices.Contains([]string{"no", "off", "None", ""}, value.Str(item)))
		switch typed := item.(type) {
		case *value.Dict:
			filters[key] = common.Pairs(common.Texts(typed))
		case []any:
			for _, item := range typed {
				filters[key] = append(filters[key], value.Str(item))
			}
		default:
			if kind == "image" && key == "dangling_only" {
				found.namedImages = !truth
			} else if kind == "image" && key == "external" {
				found.external = truth
			} else {
				filters[key] = []string{value.Str(item)}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(filters)) {
		for _, text := range filters[key] {
			found.flags = append(found.flags, "--filter="+key+"="+text)
		}
	}
	if found.namedImages {
		found.flags = append(found.flags, "--all")
	}
	if found.external {
		found.flags = append(found.flags, "--external")
	}
	found.matches, found.unknown = prune.Filter(filters, t.call.Host.Now())
	return found
}

// plan leaves the work to Podman's own prune, unless that would take something that a rollback needs.
func (t *task) plan(target target) (_ *converge.Change, err error) {
	// Check mode goes on with what the earlier targets would have left.
	if t.inventory == nil || !t.call.Check {
		if t.inventory, err = t.takeInventory(target.external); err != nil {
			return nil, err
		}
	}
	var taken, spared []prune.Item
	for _, kind := range target.kinds {
		some, others := t.inventory.Take(kind, func(item prune.Item) bool {
			return (kind != "image" || target.namedImages || len(item.Names) == 0) && (target.matches == nil || target.matches(item))
		})
		taken, spared = append(taken, some...), append(spared, others...)
		// A pod takes its containers with it.
		t.inventory.Items = slices.DeleteFunc(t.inventory.Items, func(item prune.Item) bool {
			return slices.ContainsFunc(some, func(pod prune.Item) bool {
				return slices.Contains(pod.Needs, prune.Ref{Kind: item.Kind, Name: item.ID})
			})
		})
	}
	switch {
	case len(spared) == 0 && !t.call.Check:
		return converge.Do(func() error { return t.prune(target) }), nil
	case target.unknown != nil:
		return nil, fmt.Errorf("cannot tell which %ss would be pruned: %w", target.name, target.unknown)
	case len(spared) > 0:
		t.call.Warn("%s", prune.Warning(spared))
	}
	change, removed := &converge.Change{}, []string{}
	for _, item := range taken {
		// Nothing is forced, so Podman refuses what has come into use meanwhile.
		args := []string{item.Kind, "rm", "--", item.ID}
		if item.Kind == "image" && len(item.Names) > 0 {
			args = append(args[:3], item.Names...)
		}
		change.Steps, removed = append(change.Steps, common.Step(t.client, "", args...)), append(removed, item.ID)
	}
	t.report(target, removed, len(removed) > 0, "")
	return change, nil
}

func (t *task) prune(target target) error {
	if err := t.client.Change(append([]string{target.name, "prune", "--force"}, target.flags...)...); err != nil {
		return fmt.Errorf("cannot prune the %s: %w", target.name, err)
	}
	lines := slices.DeleteFunc(strings.Split(t.client.LastOutput.Stdout, "\n"), func(line string) bool { return line == "" })
	changed := slices.ContainsFunc(lines, func(line string) bool {
		return !strings.HasPrefix(line, "Deleted ") && !strings.HasPrefix(line, "Total reclaimed")
	})
	if t.report(target, lines, changed, t.client.LastOutput.Stderr); !changed {
		return converge.ErrUnchanged
	}
	return nil
}

func (t *task) report(target target, removed []string, changed bool, errors string) {
	t.call.Result[target.name] = map[string]any{"changed": changed, target.name: removed, "errors": errors}
	if target.name != "system" {
		t.call.Result[target.name+"s"] = removed
	}
}
