package prune

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/podman"
	"gopack/internal/rollout/prune"
	"gopack/internal/rollout/stack"
	"gopack/modules/podman/kube"
)

// takeInventory lists all that the task may prune. With external, a build's container does not keep its image.
func (t *task) takeInventory(external bool) (*prune.Inventory, error) {
	inventory := &prune.Inventory{}
	for _, list := range []struct {
		wanted bool
		args   []string
		read   func(gjson.Result) prune.Item
	}{
		{t.Image || t.System, []string{"image", "ls"}, imageItem},
		{t.Network || t.System, []string{"network", "ls"}, networkItem},
		{t.Volume || (t.System && t.SystemVolumes), []string{"volume", "ls"}, volumeItem},
		{t.System, []string{"pod", "ps"}, podItem},
		{(t.Image || t.System) && !external, []string{"ps", "--all", "--external"}, externalItem},
	} {
		if !list.wanted {
			continue
		}
		text, err := t.client.Query(append(list.args, "--format", "json")...)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{"": true}
		for _, found := range gjson.Parse(text).Array() {
			// An image is listed once for each of its names.
			if item := list.read(found); !seen[item.ID] {
				seen[item.ID], inventory.Items = true, append(inventory.Items, item)
			}
		}
	}
	ids, err := t.client.Query("ps", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	containers, err := podman.InspectMany[podman.Container](t.client, "container", strings.Fields(ids)...)
	for _, c := range containers {
		inventory.Items = append(inventory.Items, containerItem(c))
	}
	// The journals are read last, so they cover every change that the lists have caught half-way.
	inventory.Guard = prune.NewGuard(t.call.Host, stack.UndoKind, kube.UndoKind)
	return inventory, err
}

func containerItem(c *podman.Container) prune.Item {
	item := prune.Item{
		Kind: "container", ID: c.ID, Names: []string{c.Name}, Labels: c.Config.Labels, Created: c.Created, Uses: []prune.Ref{{Kind: "image", Name: c.Image}},
		Idle: c.Pod == "" && slices.Contains([]string{"created", "configured", "initialized", "exited", "stopped"}, c.State.Status),
	}
	for _, mount := range c.Mounts {
		item.Uses = append(item.Uses, prune.Ref{Kind: "volume", Name: mount.Name})
	}
	for name := range c.NetworkSettings.Networks {
		item.Uses = append(item.Uses, prune.Ref{Kind: "network", Name: name})
	}
	// A pod is needed as long as one of its members is.
	item.Needs = []prune.Ref{{Kind: "pod", Name: c.Pod}}
	return item
}

// externalItem stands for a container of Buildah's. It has no ID for one of Podman's own.
func externalItem(found gjson.Result) prune.Item {
	if !strings.EqualFold(found.Get("State").Str, "storage") {
		return prune.Item{}
	}
	return prune.Item{Kind: "external", ID: found.Get("Id").Str, Uses: []prune.Ref{{Kind: "image", Name: found.Get("ImageID").Str}}}
}

func podItem(found gjson.Result) prune.Item {
	status := found.Get("Status").Str
	item := prune.Item{Kind: "pod", ID: found.Get("Id").Str, Names: []string{found.Get("Name").Str}, Idle: status == "Exited" || status == "Stopped"}
	for _, id := range found.Get("Containers.#.Id").Array() {
		item.Needs = append(item.Needs, prune.Ref{Kind: "container", Name: id.Str})
	}
	return item
}

func imageItem(found gjson.Result) prune.Item {
	item := prune.Item{
		Kind: "image", ID: found.Get("Id").Str, Labels: labels(found.Get("Labels")), Created: time.Unix(found.Get("Created").Int(), 0), Idle: !found.Get("ReadOnly").Bool(),
	}
	for _, name := range found.Get("Names").Array() {
		item.Names = append(item.Names, name.Str)
	}
	return item
}

func networkItem(found gjson.Result) prune.Item {
	name := found.Get("name").Str
	return prune.Item{Kind: "network", ID: name, Labels: labels(found.Get("labels")), Created: found.Get("created").Time(), Idle: name != "podman"}
}

func volumeItem(found gjson.Result) prune.Item {
	return prune.Item{Kind: "volume", ID: found.Get("Name").Str, Labels: labels(found.Get("Labels")), Created: found.Get("CreatedAt").Time(), Idle: true}
}

func labels(found gjson.Result) map[string]string {
	texts := map[string]string{}
	for key, text := range found.Map() {
		texts[key] = text.Str
	}
	return texts
}
