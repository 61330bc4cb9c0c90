package prune

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/rollout/prune"
)

func (t *task) takeInventory() (*prune.Inventory, error) {
	inventory := &prune.Inventory{}
	for _, list := range []struct {
		wanted bool
		path   string
		query  url.Values
		read   func(gjson.Result) prune.Item
	}{
		{t.Images, "/images/json", nil, imageItem},
		{t.Networks, "/networks", nil, networkItem},
		{t.Volumes, "/volumes", nil, volumeItem},
		{true, "/containers/json", url.Values{"all": {"1"}, "size": {strconv.FormatBool(t.call.Check && t.Containers)}}, containerItem},
	} {
		if !list.wanted {
			continue
		}
		answer, err := t.daemon.Get(list.path, list.query)
		if err != nil {
			return nil, fmt.Errorf("cannot list what Docker has: %w", err)
		} else if list.path == "/volumes" {
			answer = answer.Get("Volumes")
		}
		for _, found := range answer.Array() {
			item := list.read(found)
			item.ID, item.Labels = cmp.Or(found.Get("Id").Str, found.Get("Name").Str), map[string]string{}
			for key, text := range found.Get("Labels").Map() {
				item.Labels[key] = text.Str
			}
			if item.Created = found.Get("Created").Time(); found.Get("Created").Type == gjson.Number {
				item.Created = time.Unix(found.Get("Created").Int(), 0)
			}
			inventory.Items = append(inventory.Items, item)
		}
	}
	// The journals are read last, so they cover every change that the lists have caught half-way.
	inventory.Guard = prune.NewGuard(t.call.Host)
	return inventory, nil
}

func containerItem(found gjson.Result) prune.Item {
	item := prune.Item{
		Kind: "container", Names: []string{strings.TrimPrefix(found.Get("Names.0").Str, "/")}, Size: found.Get("SizeRw").Int(),
		Idle: slices.Contains([]string{"created", "exited", "dead"}, found.Get("State").Str), Uses: []prune.Ref{{Kind: "image", Name: found.Get("ImageID").Str}},
	}
	for _, name := range found.Get("Mounts.#.Name").Array() {
		item.Uses = append(item.Uses, prune.Ref{Kind: "volume", Name: name.Str})
	}
	// Docker prunes the network of a stopped container, which then cannot start.
	for name := range found.Get("NetworkSettings.Networks").Map() {
		if ref := (prune.Ref{Kind: "network", Name: name}); item.Idle {
			item.Needs = append(item.Needs, ref)
		} else {
			item.Uses = append(item.Uses, ref)
		}
	}
	return item
}

func imageItem(found gjson.Result) prune.Item {
	item := prune.Item{Kind: "image", Idle: true, Size: found.Get("Size").Int()}
	if parent := found.Get("ParentId").Str; parent != "" {
		item.Needs = []prune.Ref{{Kind: "image", Name: parent}}
	}
	for _, name := range found.Get("RepoTags").Array() {
		if name.Str != "<none>:<none>" {
			item.Names = append(item.Names, name.Str)
		}
	}
	return item
}

func networkItem(found gjson.Result) prune.Item {
	name := found.Get("Name").Str
	builtIn := slices.Contains([]string{"bridge", "host", "none"}, name) || found.Get("ConfigOnly").Bool() || found.Get("Ingress").Bool()
	return prune.Item{Kind: "network", Names: []string{name}, Idle: !builtIn}
}

func volumeItem(found gjson.Result) prune.Item {
	// Docker prunes only plain local volumes.
	return prune.Item{Kind: "volume", Names: []string{found.Get("Name").Str}, Idle: found.Get("Driver").Str == "local" && len(found.Get("Options").Map()) == 0}
}
