// Package prune holds docker_prune.
package prune

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/prune"
	"gopack/internal/value"
	"gopack/modules/docker/common"
)

// Module is docker_prune.
var Module = &module.Module{
	Name: "docker_prune", Peers: []string{"community.docker.docker_prune"}, Group: "docker",
	Summary: "Remove what Docker does not use",
	Description: []string{"Prunes stopped containers, and unused images, networks, volumes and build cache. Check mode lists what would go. " +
		"What a rollback under way may need is left, with a warning."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "containers", Type: option.Bool, Default: false, Doc: "Remove the containers that do not run."},
		{Name: "containers_filters", Type: option.Dict, Doc: "Which of them: `label`, `label!` and `until`."},
		{Name: "images", Type: option.Bool, Default: false, Doc: "Remove the images that have no name and no container."},
		{Name: "images_filters", Type: option.Dict, Doc: "Which of them: `label`, `label!` and `until`. With `dangling: false`, those with a name go too."},
		{Name: "networks", Type: option.Bool, Default: false, Doc: "Remove the networks that no running container is on."},
		{Name: "networks_filters", Type: option.Dict, Doc: "Which of them: `label`, `label!` and `until`."},
		{Name: "volumes", Type: option.Bool, Default: false, Doc: "Remove the volumes that no container has, with their data."},
		{Name: "volumes_filters", Type: option.Dict, Doc: "Which of them: `label` and `label!`. From Docker 23 on, named volumes go only with `all: true`."},
		{Name: "builder_cache", Type: option.Bool, Default: false, Doc: "Remove the build cache that is not in use."},
		{Name: "builder_cache_all", Type: option.Bool, Default: false, Doc: "Also remove the cache that images share, and the builder's own."},
		{Name: "builder_cache_filters", Type: option.Dict, Doc: "Which of it, such as `until`."},
		{Name: "builder_cache_keep_storage", Doc: "How much cache to keep, such as `10G`."},
	}),
	Examples: "- name: Remove the images that nothing has used for a week\n  gopack.core.docker_prune:\n    images: true\n    images_filters: {dangling: false, until: 168h}\n",
	Returns: []module.Return{
		{Name: "containers", Type: option.List, When: "with `containers`", Doc: "The IDs of the removed containers."},
		spaceReturn("containers"),
		{Name: "images", Type: option.List, When: "with `images`", Doc: "A mapping with `Untagged` or `Deleted` for each name and image. Check mode leaves out the layers."},
		spaceReturn("images"),
		{Name: "networks", Type: option.List, When: "with `networks`", Doc: "The names of the removed networks."},
		{Name: "volumes", Type: option.List, When: "with `volumes`", Doc: "The names of the removed volumes."},
		spaceReturn("volumes"),
		{Name: "builder_cache_caches_deleted", Type: option.List, When: "with `builder_cache`", Doc: "The IDs of the removed entries."},
		spaceReturn("builder_cache"),
	},
	Logic: module.Converges(run),
}

func spaceReturn(name string) module.Return {
	return module.Return{Name: name + "_space_reclaimed", Type: option.Int, When: "with `" + name + "`", Doc: "The bytes that this frees. Check mode estimates them."}
}

type options struct {
	common.APIOptions
	Containers, Images, Networks, Volumes, BuilderCache, BuilderCacheAll                   bool
	ContainersFilters, ImagesFilters, NetworksFilters, VolumesFilters, BuilderCacheFilters *value.Dict
	BuilderCacheKeepStorage                                                                string
}

type task struct {
	*options
	call      *module.Call
	daemon    *docker.Client
	inventory *prune.Inventory
	keepBytes int64
}

// target is one kind of thing to prune.
type target struct {
	kind, answerKey string
	wanted          bool
	filters         *value.Dict
	matches         func(prune.Item) bool
}

func run(call *module.Call, o *options) (err error) {
	t := &task{options: o, call: call}
	if o.BuilderCacheKeepStorage != "" {
		if t.keepBytes, err = common.Bytes("builder_cache_keep_storage", o.BuilderCacheKeepStorage); err != nil {
			return err
		}
	}
	if t.daemon, err = o.Connect(call); err != nil {
		return err
	}
	targets := slices.DeleteFunc([]target{
		{kind: "container", answerKey: "ContainersDeleted", wanted: o.Containers, filters: o.ContainersFilters},
		{kind: "image", answerKey: "ImagesDeleted", wanted: o.Images, filters: o.ImagesFilters},
		{kind: "network", answerKey: "NetworksDeleted", wanted: o.Networks, filters: o.NetworksFilters},
		{kind: "volume", answerKey: "VolumesDeleted", wanted: o.Volumes, filters: o.VolumesFilters},
	}, func(target target) bool { return !target.wanted })
	// A bad filter fails the task before anything is removed.
	var plans []converge.Plan
	for _, target := range targets {
		if target.matches, err = t.filter(target); err != nil {
			return fmt.Errorf("%ss_filters: %w", target.kind, err)
		}
		plans = append(plans, func() (*converge.Change, error) { return t.plan(target) })
	}
	if o.BuilderCache {
		plans = append(plans, t.planCache)
	}
	for i := 0; err == nil && i < len(plans); i++ {
		_, err = call.Converge(converge.Resource{Kind: "prune", Plan: plans[i]})
	}
	return err
}

func (t *task) filter(target target) (func(prune.Item) bool, error) {
	filters := common.Filters(target.filters)
	// One more filter says whether things with a name go too.
	namedToo := target.kind != "image" && (target.kind != "volume" || !t.daemon.Supports("1.42"))
	if key := map[string]string{"image": "dangling", "volume": "all"}[target.kind]; len(filters[key]) == 1 && !namedToo {
		truth, err := strconv.ParseBool(filters[key][0])
		if err != nil {
			return nil, fmt.Errorf("%s must be true or false", key)
		}
		namedToo = truth == (key == "all")
		delete(filters, key)
	}
	if filters["until"] != nil && target.kind == "volume" {
		return nil, fmt.Errorf("invalid filter %q", "until")
	}
	matches, err := prune.Filter(filters, t.call.Host.Now())
	return func(item prune.Item) bool {
		_, anonymous := item.Labels["com.docker.volume.anonymous"]
		return (namedToo || len(item.Names) == 0 || (anonymous && item.Kind == "volume")) && matches(item)
	}, err
}

// plan leaves the work to the daemon's own prune, unless that would take something that a rollback needs.
func (t *task) plan(target target) (_ *converge.Change, err error) {
	// Check mode goes on with what the earlier kinds would have left.
	if t.inventory == nil || !t.call.Check {
		if t.inventory, err = t.takeInventory(); err != nil {
			return nil, err
		}
	}
	taken, spared := t.inventory.Take(target.kind, target.matches)
	if len(spared) > 0 {
		t.call.Warn("%s", prune.Warning(spared))
	}
	if len(spared) == 0 && !t.call.Check {
		return converge.Do(func() error {
			return t.prune("/"+target.kind+"s/prune", common.FilterQuery(target.filters), target.answerKey, target.kind+"s", target.kind+"s")
		}), nil
	}
	change, removed, space := &converge.Change{}, []any{}, int64(0)
	for _, item := range taken {
		space += item.Size
		switch item.Kind {
		case "container":
			removed = append(removed, item.ID)
		case "image":
			for _, name := range item.Names {
				removed = append(removed, map[string]string{"Untagged": name})
			}
			removed = append(removed, map[string]string{"Deleted": item.ID})
		default:
			removed = append(removed, item.Name())
		}
		change.Add("", func() error { return t.remove(item) })
	}
	if t.call.Result[target.kind+"s"] = removed; target.kind != "network" {
		t.call.Result[target.kind+"s_space_reclaimed"] = space
	}
	return change, nil
}

func (t *task) prune(path string, query url.Values, answerKey, listKey, spacePrefix string) error {
	answer, err := t.daemon.Ask(docker.Request{Method: http.MethodPost, Path: path, Query: query})
	if err != nil {
		return fmt.Errorf("cannot prune the %s: %w", spacePrefix, err)
	}
	removed, _ := answer.Get(answerKey).Value().([]any)
	t.call.Result[listKey] = append([]any{}, removed...)
	space := answer.Get("SpaceReclaimed")
	if space.Exists() {
		t.call.Result[spacePrefix+"_space_reclaimed"] = space.Int()
	}
	if len(removed) == 0 && space.Int() == 0 {
		return converge.ErrUnchanged
	}
	return nil
}

// remove does not force, so the daemon refuses what has come into use meanwhile.
func (t *task) remove(item prune.Item) error {
	names := []string{item.ID}
	if item.Kind == "image" && len(item.Names) > 0 {
		names = item.Names
	}
	for _, name := range names {
		if _, err := t.daemon.Ask(docker.Request{Method: http.MethodDelete, Path: "/" + item.Kind + "s/" + name}); err != nil {
			return fmt.Errorf("cannot remove the %s %s: %w", item.Kind, item.Name(), err)
		}
	}
	return nil
}

func (t *task) planCache() (*converge.Change, error) {
	query := common.FilterQuery(t.BuilderCacheFilters)
	query.Set("all", strconv.FormatBool(t.BuilderCacheAll))
	if t.keepBytes > 0 {
		// API 1.48 has a new name for it.
		query["keep-storage"], query["reserved-space"] = []string{fmt.Sprint(t.keepBytes)}, []string{fmt.Sprint(t.keepBytes)}
	}
	change := converge.Do(func() error {
		return t.prune("/build/prune", query, "CachesDeleted", "builder_cache_caches_deleted", "builder_cache")
	})
	if !t.call.Check {
		return change, nil
	}
	entries, err := t.prunableCache()
	ids, space := []string{}, int64(0)
	for _, entry := range entries {
		ids, space = append(ids, entry.Get("ID").Str), space+entry.Get("Size").Int()
	}
	if t.call.Result["builder_cache_caches_deleted"], t.call.Result["builder_cache_space_reclaimed"] = ids, space; len(ids) == 0 {
		return nil, err
	}
	return change, nil
}

// prunableCache follows BuildKit's rules: the entries that were used longest ago go first, until the rest is small enough.
func (t *task) prunableCache() (prunable []gjson.Result, err error) {
	usage, err := t.daemon.Ask(docker.Request{Method: http.MethodGet, Path: "/system/df", Query: url.Values{"type": {"build-cache"}, "verbose": {"1"}}})
	entries := usage.Get("BuildCache").Array()
	if newer := usage.Get("BuildCacheUsage.Items"); newer.Exists() {
		entries = newer.Array()
	}
	slices.SortFunc(entries, func(a, b gjson.Result) int { return a.Get("LastUsedAt").Time().Compare(b.Get("LastUsedAt").Time()) })
	var total int64
	for _, entry := range entries {
		if !entry.Get("Shared").Bool() {
			total += entry.Get("Size").Int()
		}
	}
	for _, entry := range entries {
		special := entry.Get("Shared").Bool() || entry.Get("Type").Str == "internal" || entry.Get("Type").Str == "frontend"
		goes := !entry.Get("InUse").Bool() && (t.BuilderCacheAll || !special) && (t.keepBytes == 0 || total > t.keepBytes)
		for key, values := range common.Filters(t.BuilderCacheFilters) {
			if field := map[string]string{"id": "ID", "type": "Type"}[key]; field != "" {
				goes = goes && slices.Contains(values, entry.Get(field).Str)
			} else if (key == "until" || key == "unused-for") && len(values) > 0 {
				until, err := prune.ParseTime(values[0], t.call.Host.Now())
				if err != nil {
					return nil, err
				}
				goes = goes && entry.Get("LastUsedAt").Time().Before(until)
			}
		}
		if goes {
			prunable, total = append(prunable, entry), total-entry.Get("Size").Int()
		}
	}
	return prunable, err
}
