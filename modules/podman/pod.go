package podman

import (
	"slices"

	"gopack/internal/module"
	"gopack/internal/option"
)

// Pod is podman_pod.
var Pod = &module.Module{
	Name:  "podman_pod",
	Peers: []string{"containers.podman.podman_pod"},
	Group: "podman",
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The pod's name."},
		{Name: "state", Default: "created",
			Choices: []string{"created", "killed", "restarted", "absent", "started", "stopped", "paused", "unpaused", "quadlet"},
			Doc: "`created`, `started`, `killed`, `paused` and `unpaused` first make the pod match the task. " +
				"`stopped` and `restarted` act on the pod as it is. `absent` removes it with its members. `quadlet` writes a Quadlet file instead."},
		{Name: "recreate", Type: option.Bool, Default: false, Doc: "Replace the pod even if nothing differs. Its members are removed."},
		generateSystemdOption,
		executableOption,
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`."},
	}, podFlags.options(), quadletOptions),
	Summary: "Manage a Podman pod",
	Description: []string{
		"Compares the task with the command that made the pod, by meaning.",
		"A pod that differs is replaced, and its members are removed, but only after a trial pod has shown that the new settings work. " +
			"A task that gives only a name and a state never replaces a pod that has members.",
	},
	Examples: `- name: Make a pod with a fixed address
  gopack.core.podman_pod:
    name: shop
    network: ["lan:ip=10.42.0.220"]
    publish: ["8080:80"]

- name: Start it with its members
  gopack.core.podman_pod:
    name: shop
    state: started
`,
	Returns: append([]module.Return{
		{Name: "pod", Type: option.Dict, Doc: "What `podman pod inspect` says. Empty if there is no pod."},
	}, singleWorkloadReturns...),
	Plan: planPod,
}

func planPod(call *module.Call) (*module.Plan, error) {
	reportNothingDone(call.Result, "pod")
	if call.Args.String("state") == "quadlet" {
		return planPodQuadlet(call, call.Args)
	}
	task, err := newPodTask(call)
	if err != nil {
		return nil, err
	}
	plan := &module.Plan{}
	decision, err := task.decide(plan)
	switch {
	case err != nil:
		return nil, err
	case plan.Changed:
		plan.Apply = func() error { return task.apply(plan) }
	case call.Check:
		return plan, task.writeUnits(plan, decision.pod)
	default:
		plan.Apply = func() error { return task.writeUnits(plan, decision.pod) }
	}
	return plan, nil
}
