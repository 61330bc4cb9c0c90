package container

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/journal"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/workload"
)

// Batch is podman_containers.
var Batch = &module.Module{
	Name:  "podman_containers",
	Peers: []string{"containers.podman.podman_containers"},
	Group: "podman",
	Options: option.Table{
		{Name: "containers", Type: option.List, Elements: option.Dict, Required: true, SecretsIn: secretsOfItems,
			Doc: "The containers, each with the options of `podman_container`. They are handled in this order."},
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`."},
	},
	Summary: "Manage many Podman containers in one task",
	Description: []string{
		"Does what `podman_container` does for each item. All items are checked before any is touched, " +
			"and one `podman inspect` serves them all. The first failure ends the task.",
	},
	Examples: `- name: Run a database and its application
  gopack.core.podman_containers:
    containers:
      - name: db
        image: localhost/db
      - name: app
        image: localhost/app
        publish: ["8080:80"]
`,
	Returns: slices.Concat([]module.Return{
		{Name: "containers", Type: option.List, Doc: "What `podman container inspect` says of each container that exists."},
	}, workload.ActionReturns),
	Logic: module.Converges(runBatch),
}

type batchOptions struct {
	Containers []*value.Dict
	Debug      bool
}

func runBatch(call *module.Call, o *batchOptions) error {
	tasks, err := readItems(call, o)
	if err == nil {
		err = checkItems(call, tasks)
	}
	if err != nil {
		return err
	}
	actions, commands, containers := []string{}, []string{}, []json.RawMessage{}
	var stdout, stderr string
	mayBeRemoved := false
	for i, t := range tasks {
		if call.Check && t.repeated {
			// What it would do depends on an earlier item, which has not run.
			continue
		}
		if mayBeRemoved && !call.Check {
			t.decided = nil
		}
		outcome, failure := t.converge()
		actions, commands = append(actions, outcome.Actions...), append(commands, outcome.Commands...)
		stdout, stderr = stdout+t.output.Stdout, stderr+t.output.Stderr
		if t.container != nil {
			containers = append(containers, t.facts())
			if outcome.Ran && *t.dependencies != nil {
				t.dependencies.Add(t.container)
			}
		}
		if failure != nil {
			err = fmt.Errorf("containers[%d]: %w", i, failure)
			break
		}
		// The containers that depend on this one may have gone with it.
		mayBeRemoved = mayBeRemoved || outcome.Changed && t.mayRemoveDependents()
	}
	call.Result["actions"], call.Result["podman_actions"], call.Result["containers"] = actions, commands, containers
	call.Result["stdout"], call.Result["stderr"] = stdout, stderr
	return err
}

// readItems returns a task for each item. Items with one executable share a client.
func readItems(call *module.Call, o *batchOptions) (tasks []*task, err error) {
	clients, dependencies := map[string]*podman.Client{}, map[string]*podman.Dependencies{}
	for i, raw := range o.Containers {
		t, err := readItem(call, i, withLists(raw, o.Debug), clients)
		if err != nil {
			return nil, fmt.Errorf("containers[%d]: %w", i, err)
		}
		t.dependencies = cmp.Or(dependencies[t.Executable], new(podman.Dependencies))
		tasks, dependencies[t.Executable] = append(tasks, t), t.dependencies
	}
	return tasks, nil
}

func readItem(call *module.Call, i int, raw *value.Dict, clients map[string]*podman.Client) (*task, error) {
	parser := option.Parser{Host: call.Host, AsPeer: call.AsPeer}
	args, err := parser.Parse(optionTable, rules, raw)
	if unknown, is := errors.AsType[*option.UnknownError](err); is {
		// A newer peer may have it.
		return nil, module.NotServed("%v", unknown)
	} else if err != nil {
		return nil, err
	}
	for _, warning := range parser.Warnings {
		call.Warn("containers[%d]: %s", i, warning)
	}
	o, err := option.Read[options](args)
	if err != nil {
		return nil, err
	}
	if clients[o.Executable] == nil {
		clients[o.Executable] = podman.New(call.Host, o.Executable)
	}
	return newTask(call, args, o, clients[o.Executable])
}

// secretsOfItems finds the secrets of all items, since the result of a failure may repeat those that were never read.
func secretsOfItems(given any) (secrets []string) {
	items, _ := given.([]any)
	for _, item := range items {
		raw, _ := item.(*value.Dict)
		for key, v := range raw.All() {
			if row := optionTable.Find(key); row != nil && row.SecretsIn != nil && v != nil {
				secrets = append(secrets, row.SecretsIn(v)...)
			}
		}
	}
	return secrets
}

// withLists makes text into a list of one item, without splitting it at commas. The Python module does so here and nowhere else.
func withLists(raw *value.Dict, debug bool) *value.Dict {
	listed := value.NewDict()
	for key, given := range raw.All() {
		if _, isText := given.(string); isText {
			if row := optionTable.Find(key); row != nil && row.Kind() == option.List {
				given = []any{given}
			}
		}
		listed.Set(key, given)
	}
	if debug {
		listed.Set("debug", true)
	}
	return listed
}

// checkItems finds the faults of all items before any is touched. It runs one `podman inspect` for each executable.
func checkItems(call *module.Call, tasks []*task) error {
	byClient, named := map[*podman.Client][]*task{}, map[string]bool{}
	var removed []string
	for _, t := range tasks {
		if t.State == "quadlet" {
			continue
		}
		t.repeated, t.removedEarlier = named[t.Name], removed
		named[t.Name], byClient[t.client] = true, append(byClient[t.client], t)
		if t.State == "absent" {
			removed = append(removed, t.Name)
		}
	}
	observations := map[*task]observation{}
	for client, group := range byClient {
		seen, err := observe(client, group...)
		if err != nil {
			return err
		}
		for i, t := range group {
			observations[t] = seen[i]
		}
	}
	for i, t := range tasks {
		if err := checkItem(call, t, observations[t]); err != nil {
			return fmt.Errorf("containers[%d]: %w", i, err)
		}
	}
	return nil
}

func checkItem(call *module.Call, t *task, seen observation) error {
	if t.State == "quadlet" {
		return quadlet.Check(call, t.quadletTask())
	}
	if err := common.ReportVersion(call.Result, t.client, t.Debug); err != nil {
		return err
	}
	// What an earlier item or a recovery will leave cannot be seen yet.
	if t.repeated || journal.Find(call.Host, host.Key{Scope: common.LockScope, Name: t.Name}).Exists() {
		return nil
	}
	d, err := t.decide(seen)
	// Only an item that changes nothing may skip a fresh look at its container.
	if err == nil && (call.Check || d.action == leave && d.interrupted == nil && !d.pull) {
		t.decided = d
	}
	return err
}
