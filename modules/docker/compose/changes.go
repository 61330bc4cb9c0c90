package compose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
)

// action is one entry of the result's `actions`. Its words are those of Compose's progress.
type action struct {
	What   string `json:"what"`
	ID     string `json:"id"`
	Status string `json:"status"`
}

// statuses holds the words for a change, in the order in which they happen to one thing.
var statuses = []string{"Pulling", "Building", "Stopping", "Removing", "Creating", "Recreate", "Starting", "Restarting"}

// parseEvent reads a line of progress, such as ` Container shop-web-1  Creating`.
func parseEvent(line string) (action, bool) {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "DRY-RUN MODE -"))
	if len(words) < 3 || !slices.Contains([]string{"Container", "Network", "Volume", "Image"}, words[0]) {
		return action{}, false
	}
	return action{strings.ToLower(words[0]), strings.Trim(words[1], `"`), words[2]}, true
}

// state is what the daemon has of a project.
type state struct {
	containers map[string]containerState
	// ids holds, for networks, volumes and images, what tells one from its successor of the same name.
	ids map[string]map[string]string
}

type containerState struct {
	id, service, startedAt string
	running, oneOff        bool
}

// imagesOf returns the full names of the services' images, and whether each is built.
func (p *project) imagesOf() map[string]bool {
	built := map[string]bool{}
	for name, service := range p.config.Get("services").Map() {
		built[docker.FullImageName(cmp.Or(service.Get("image").Str, p.name()+"-"+name))] = service.Get("build").Exists()
	}
	return built
}

func (p *project) observe() (state, error) {
	s := state{containers: map[string]containerState{}, ids: map[string]map[string]string{"network": {}, "volume": {}, "image": {}}}
	filter := "label=com.docker.compose.project=" + p.name()
	// inspect lists the project's things of one kind, and describes them.
	inspect := func(kind string, flags ...string) ([]gjson.Result, error) {
		ids, err := p.cli.Query(append([]string{kind, "ls", "--quiet", "--filter", filter}, flags...)...)
		if err != nil || strings.TrimSpace(ids) == "" {
			return nil, err
		}
		// A container may remove itself meanwhile. The others are described all the same.
		described, err := p.cli.Query(append([]string{kind, "inspect", "--"}, strings.Fields(ids)...)...)
		if gjson.Valid(described) && strings.Contains(strings.ToLower(fmt.Sprint(err)), "no such") {
			err = nil
		}
		return gjson.Parse(described).Array(), err
	}
	var group errgroup.Group
	group.Go(func() error {
		containers, err := inspect("container", "--all")
		for _, c := range containers {
			labels := c.Get("Config.Labels").Map()
			s.containers[strings.TrimPrefix(c.Get("Name").Str, "/")] = containerState{
				id: c.Get("Id").Str, service: labels["com.docker.compose.service"].Str, startedAt: c.Get("State.StartedAt").Str,
				running: c.Get("State.Running").Bool(), oneOff: labels["com.docker.compose.oneoff"].Str == "True",
			}
		}
		return err
	})
	for _, kind := range []string{"network", "volume"} {
		group.Go(func() error {
			found, err := inspect(kind)
			for _, item := range found {
				s.ids[kind][item.Get("Name").Str] = cmp.Or(item.Get("Id").Str, item.Get("CreatedAt").Str, "present")
			}
			return err
		})
	}
	group.Go(func() error {
		wanted := p.imagesOf()
		images, err := p.cli.Images(slices.Collect(maps.Keys(wanted))...)
		for _, image := range images {
			for _, name := range gjson.GetBytes(image.JSON, "[RepoTags,RepoDigests]|@flatten").Array() {
				if _, used := wanted[docker.FullImageName(name.Str)]; used {
					s.ids["image"][docker.FullImageName(name.Str)] = image.ID
				}
			}
		}
		return err
	})
	return s, group.Wait()
}

// plan has one step, since only Compose knows what it will do.
func (p *project) plan() (*converge.Change, error) {
	return converge.Do(func() error {
		before, err := p.observe()
		if err != nil {
			return err
		}
		runErr := p.runCommands(false)
		after, err := p.observe()
		if err != nil {
			return converge.LeftChanged(errors.Join(runErr, err))
		}
		switch changed := p.report(p.compare(before, after), runErr == nil); {
		case runErr != nil && changed:
			return converge.LeftChanged(runErr)
		case runErr == nil && !changed:
			return converge.ErrUnchanged
		}
		return runErr
	}), nil
}

func (p *project) arrival(kind, name string) action {
	switch {
	case kind != "image":
		return action{kind, name, "Creating"}
	case p.imagesOf()[name] && p.Build != "never":
		return action{kind, name, "Building"}
	}
	return action{kind, name, "Pulling"}
}

func (p *project) compare(before, after state) (actions []action) {
	for kind, ids := range before.ids {
		for name, id := range ids {
			if now := after.ids[kind][name]; now == "" || (now != id && kind != "image") {
				actions = append(actions, action{kind, name, "Removing"})
			}
		}
		for name, id := range after.ids[kind] {
			if ids[name] != id {
				actions = append(actions, p.arrival(kind, name))
			}
		}
	}
	add := func(wanted bool, name, status string) {
		if wanted {
			actions = append(actions, action{"container", name, status})
		}
	}
	for name, old := range before.containers {
		now, stays := after.containers[name]
		// A container that `compose run` made comes and goes by itself.
		if !old.oneOff || p.RemoveOrphans {
			add(old.running && (!stays || (p.State == "stopped" && !now.running)), name, "Stopping")
			add(!stays, name, "Removing")
		}
	}
	for name, now := range after.containers {
		if old, existed := before.containers[name]; !now.oneOff {
			started := now.startedAt != old.startedAt && !strings.HasPrefix(now.startedAt, "0001")
			add(!existed, name, "Creating")
			add(existed && old.id != now.id, name, "Recreate")
			// A restart policy starts a container too, but that one counts as running all the while.
			add(started && p.State != "restarted" && (old.id != now.id || !old.running), name, "Starting")
			add(started && p.State == "restarted", name, "Restarting")
		}
	}
	return actions
}

// predict plans for check mode. It keeps those events of a dry run that would change something, and adds the starts.
func (p *project) predict() (*converge.Change, error) {
	now, err := p.observe()
	if err == nil {
		err = p.runCommands(true)
	}
	if err != nil {
		return nil, err
	}
	var actions []action
	for line := range strings.Lines(p.output.Stderr) {
		event, _ := parseEvent(line)
		if event.What == "image" {
			event.ID = docker.FullImageName(event.ID)
		}
		container, exists := now.containers[event.ID]
		if event.What != "container" {
			exists = now.ids[event.What][event.ID] != ""
		}
		switch event.Status {
		case "Creating", "Recreate":
			actions = append(actions, event)
			if event.What == "container" && p.State == "present" {
				actions = append(actions, action{"container", event.ID, "Starting"})
			}
		case "Stopping", "Removing", "Restarting":
			if exists && (event.Status != "Stopping" || container.running) {
				actions = append(actions, event)
			}
		}
	}
	for name, container := range now.containers {
		_, inProject := p.config.Get("services").Map()[container.service]
		selected := inProject && (p.Dependencies || len(p.Services) == 0 || slices.Contains(p.Services, container.service))
		if p.State == "present" && selected && !container.running && !container.oneOff && !slices.Contains(actions, action{"container", name, "Removing"}) {
			actions = append(actions, action{"container", name, "Starting"})
		}
	}
	for name := range p.imagesOf() {
		if now.ids["image"][name] == "" && slices.ContainsFunc(actions, func(a action) bool { return a.Status == "Creating" || a.Status == "Recreate" }) {
			actions = append(actions, p.arrival("image", name))
		}
	}
	if !p.report(actions, true) {
		return nil, nil
	}
	// Check mode runs no step.
	return &converge.Change{Steps: []converge.Step{{}}}, nil
}

// report puts the actions in order for the result, and returns whether they count as a change.
func (p *project) report(actions []action, succeeded bool) (changed bool) {
	for name, built := range p.imagesOf() {
		if succeeded && built && p.Build == "always" && !p.IgnoreBuildEvents && (p.State == "present" || p.State == "stopped") {
			actions = append(actions, action{"image", name, "Building"})
		}
	}
	kinds := []string{"image", "network", "volume", "container"}
	slices.SortFunc(actions, func(a, b action) int {
		return cmp.Or(slices.Index(kinds, a.What)-slices.Index(kinds, b.What), strings.Compare(a.ID, b.ID),
			slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status))
	})
	p.actions = append([]action{}, slices.Compact(actions)...)
	return slices.ContainsFunc(actions, func(a action) bool { return a.Status != "Building" || !p.IgnoreBuildEvents })
}
