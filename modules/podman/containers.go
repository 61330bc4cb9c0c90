package podman

import (
	"encoding/json"
	"fmt"
	"slices"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Containers is podman_containers.
var Containers = &module.Module{
	Name:  "podman_containers",
	Peers: []string{"containers.podman.podman_containers"},
	Group: "podman",
	Options: option.Table{
		{Name: "containers", Type: option.List, Elements: option.Dict, Required: true,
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
	Returns: append([]module.Return{
		{Name: "containers", Type: option.List, Doc: "What `podman container inspect` says of each container that exists."},
	}, workloadReturns...),
	Plan: planContainers,
}

// batchItem is one item of `containers`.
type batchItem struct {
	args   option.Args
	result module.Result
	// task is nil for a Quadlet file.
	task *containerTask
	plan *module.Plan
}

func planContainers(call *module.Call) (*module.Plan, error) {
	items, err := readBatch(call)
	if err != nil {
		return nil, err
	}
	if err := planBatch(call, items); err != nil {
		return nil, err
	}
	plan := &module.Plan{}
	summarizeBatch(call, plan, items)
	plan.Apply = func() error { return applyBatch(call, plan, items) }
	return plan, nil
}

func readBatch(call *module.Call) ([]*batchItem, error) {
	var items []*batchItem
	for i, raw := range call.Args.List("containers") {
		parser := option.Parser{AsPeer: call.AsPeer}
		args, err := parser.Parse(containerOptions, containerRules, listedAsPeer(raw.(*value.Dict), call))
		item := &batchItem{args: args, result: module.Result{}}
		if err == nil && args.String("state") != "quadlet" {
			item.task, err = newContainerTask(call, args, item.result)
		}
		if err != nil {
			return nil, fmt.Errorf("containers[%d]: %w", i, err)
		}
		for _, warning := range parser.Warnings {
			call.Warn("containers[%d]: %s", i, warning)
		}
		items = append(items, item)
	}
	return items, nil
}

// listedAsPeer makes text into a list of one item, commas and all, as the Python module does here and nowhere else.
func listedAsPeer(raw *value.Dict, call *module.Call) *value.Dict {
	listed := value.NewDict()
	for key, given := range raw.All() {
		if _, isText := given.(string); isText {
			if row := containerOptions.Find(key); row != nil && row.Kind() == option.List {
				given = []any{given}
			}
		}
		listed.Set(key, given)
	}
	if call.Args.Bool("debug") {
		listed.Set("debug", true)
	}
	return listed
}

func planBatch(call *module.Call, items []*batchItem) error {
	byExecutable := map[string][]*containerTask{}
	for _, item := range items {
		if item.task != nil {
			byExecutable[item.task.podman.executable] = append(byExecutable[item.task.podman.executable], item.task)
		}
	}
	surveys := map[*containerTask]containerSurvey{}
	for _, tasks := range byExecutable {
		seen, err := surveyContainers(tasks[0].podman, tasks)
		if err != nil {
			return err
		}
		for i, task := range tasks {
			task.podman, surveys[task] = tasks[0].podman, seen[i]
		}
	}
	named := map[string]bool{}
	var removed []string
	for i, item := range items {
		var err error
		switch name := item.args.String("name"); {
		case item.task == nil:
			item.plan, err = planContainerQuadlet(call, item.args)
		case named[name]:
			// What an earlier item leaves cannot be surveyed yet.
			item.plan = &module.Plan{}
			item.plan.Apply = func() error { return item.task.apply(item.plan) }
		default:
			named[name], item.task.removedEarlier = true, removed
			item.plan, err = item.task.plan(surveys[item.task])
			if item.task.state == "absent" {
				removed = append(removed, name)
			}
		}
		if err != nil {
			return fmt.Errorf("containers[%d]: %w", i, err)
		}
	}
	return nil
}

func applyBatch(call *module.Call, plan *module.Plan, items []*batchItem) error {
	othersRemoved := false
	for i, item := range items {
		var err error
		if othersRemoved && item.task != nil {
			err = item.task.apply(item.plan)
		} else if item.plan.Apply != nil {
			err = item.plan.Apply()
		}
		if err != nil {
			item.plan.Changed = item.result["changed"] == true
			summarizeBatch(call, plan, items[:i+1])
			call.Result["changed"] = plan.Changed
			return fmt.Errorf("containers[%d]: %w", i, err)
		}
		// A container's dependents may have gone with it.
		othersRemoved = othersRemoved || item.plan.Changed && item.task != nil && item.task.mayDropDependents()
	}
	summarizeBatch(call, plan, items)
	return nil
}

func summarizeBatch(call *module.Call, plan *module.Plan, items []*batchItem) {
	actions, commands, containers := []string{}, []string{}, []any{}
	var stdout, stderr string
	plan.Changed, plan.Diffs = false, nil
	for _, item := range items {
		plan.Changed, plan.Diffs = plan.Changed || item.plan.Changed, append(plan.Diffs, item.plan.Diffs...)
		if item.task == nil {
			continue
		}
		actions = slices.Concat(actions, item.result["actions"].([]string))
		commands = slices.Concat(commands, item.result["podman_actions"].([]string))
		stdout, stderr = stdout+item.result["stdout"].(string), stderr+item.result["stderr"].(string)
		if shown, isFacts := item.result["container"].(json.RawMessage); isFacts && string(shown) != "{}" {
			containers = append(containers, shown)
		}
		if version, asked := item.result["podman_version"]; asked {
			call.Result["podman_version"] = version
		}
	}
	call.Result["actions"], call.Result["podman_actions"], call.Result["containers"] = actions, commands, containers
	call.Result["stdout"], call.Result["stderr"] = stdout, stderr
}
