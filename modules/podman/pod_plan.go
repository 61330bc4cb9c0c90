package podman

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// podTask is what a task wants of a pod.
type podTask struct {
	*module.Call
	podman      *engine
	name, state string
	// wanted is the task as a command. It is nil for a removal, which reads none of the settings.
	wanted *grammar.Command
}

// podDecision is what a task has to do, in this order.
type podDecision struct {
	// pod is the pod as it is, and trial a trial pod that a killed run has left.
	pod, trial     gjson.Result
	remove, create bool
	// verbs are subcommands of `podman pod`.
	verbs       []string
	differences replace.Differences
}

func newPodTask(call *module.Call) (*podTask, error) {
	t := &podTask{Call: call, podman: newEngine(call, call.Args.String("executable")), name: call.Args.String("name"), state: call.Args.String("state")}
	if t.state == "absent" {
		return t, reportExtras(call, t.podman, call.Args, call.Result, podQuadlet)
	}
	if err := errors.Join(checkWorkloadName("pod", t.name), checkQuadletState(call.Args)); err != nil {
		return nil, err
	}
	var err error
	if t.wanted, err = grammar.Parse(t.podman.argv(t.createArgs()...)); err != nil {
		return nil, fmt.Errorf("cannot read the options of the pod %s: %w", t.name, err)
	}
	return t, reportExtras(call, t.podman, call.Args, call.Result, podQuadlet)
}

func (t *podTask) createArgs() []string {
	return append([]string{"pod", "create", "--name", t.name}, podFlags.words(t.Args)...)
}

func inspectPod(podman *engine, name string) (gjson.Result, error) {
	if checkWorkloadName("pod", name) != nil {
		return gjson.Result{}, nil //nolint:nilerr // No pod can have such a name.
	}
	found, err := inspectMany(podman, []string{"pod", "inspect"}, []string{name})
	if len(found) == 0 || !isCalled(found[0], name) {
		return gjson.Result{}, err
	}
	return found[0], err
}

// membersOf names a pod's containers but for its infra container.
func membersOf(pod gjson.Result) (names []string) {
	for _, container := range pod.Get("Containers").Array() {
		if container.Get("Id").Str != pod.Get("InfraContainerID").Str {
			names = append(names, container.Get("Name").Str)
		}
	}
	slices.Sort(names)
	return names
}

// containersIn returns the IDs of a pod's containers that are in one of the states.
func containersIn(pod gjson.Result, states ...string) (ids []string) {
	for _, container := range pod.Get("Containers").Array() {
		if slices.Contains(states, container.Get("State").Str) {
			ids = append(ids, container.Get("Id").Str)
		}
	}
	return ids
}

// decide looks at the pod, and fills in the plan and the result.
func (t *podTask) decide(plan *module.Plan) (d podDecision, err error) {
	var (
		trialErr error
		group    sync.WaitGroup
	)
	group.Go(func() { d.trial, trialErr = inspectPod(t.podman, trialName(t.name)) })
	d.pod, err = inspectPod(t.podman, t.name)
	group.Wait()
	if err != nil {
		return d, err
	}
	if trialErr != nil {
		return d, trialErr
	}
	t.Result["pod"] = facts(d.pod)
	actsOnPodAsItIs := t.state == "stopped" || t.state == "restarted"
	switch {
	case t.state == "absent":
		d.remove = d.pod.Exists()
	case actsOnPodAsItIs && !d.pod.Exists() && t.Check:
		t.Warn("The pod %s does not exist. Unless an earlier task makes it, this one fails when it is run for real.", t.name)
	case actsOnPodAsItIs && !d.pod.Exists():
		return d, fmt.Errorf("the pod %s does not exist, so it cannot be %s", t.name, t.state)
	case !d.pod.Exists():
		d.create = true
	case !actsOnPodAsItIs:
		t.decideReplacement(&d)
	}
	if d.create {
		if err := t.podman.checkWorkload(t.wanted); err != nil {
			return d, err
		}
		d.verbs = podVerbs(t.state, gjson.Result{})
	} else {
		d.verbs = podVerbs(t.state, d.pod)
	}
	t.report(plan, d)
	return d, nil
}

func (t *podTask) decideReplacement(d *podDecision) {
	members, recreate := membersOf(d.pod), t.Args.Bool("recreate")
	if !recreate && len(members) > 0 && len(podFlags.words(t.Args)) == 0 {
		return
	}
	d.differences = t.differences(d.pod)
	d.create = recreate || len(d.differences) > 0
	d.remove = d.create
	if d.remove && len(members) > 0 {
		t.Warn("Replacing the pod %s removes its members: %s.", t.name, strings.Join(members, ", "))
	}
}

func (t *podTask) differences(pod gjson.Result) (found replace.Differences) {
	stored, err := storedCommand(pod.Get("CreateCommand"), true)
	if err != nil {
		compareWithProofs(t.Call, &found, "the pod "+t.name, err, podFlags, t.wanted, podProofs(pod, t.wanted), nil)
	} else {
		for _, flag := range grammar.Differing(stored, t.wanted) {
			if !t.differsInNameOnly(flag, stored, pod) {
				before, after := shownChange(flag, stored, t.wanted)
				found.Add(podFlags.optionFor(flag), before, after)
			}
		}
	}
	if !slices.Contains(found.Options(), "label_file") {
		entryFiles{
			paths: t.wanted.Values["label-file"], have: textsOfObject(pod.Get("Labels")),
			inherited: func() map[string]string { return nil }, elsewhere: t.wanted.Values["label"], builtIn: []string{unitLabel},
		}.compare(&found, "label_file", pod.Get("Created").Time())
	}
	return found
}

// differsInNameOnly reports a flag that a generated unit has added, or one that names the default network.
func (t *podTask) differsInNameOnly(flag string, stored *grammar.Command, pod gjson.Result) bool {
	madeByUnit := stored.On("replace") && stored.Last("infra-conmon-pidfile") != ""
	if madeByUnit && slices.Contains([]string{"exit-policy", "infra-conmon-pidfile", "pod-id-file"}, flag) {
		return true
	}
	meaning := strings.Join(t.wanted.Meaning(flag), ",")
	return flag == "network" && stored.Values[flag] == nil && (meaning == "bridge" || meaning == "podman") &&
		slices.Equal(textsOfArray(pod.Get("InfraConfig.Networks")), []string{"podman"})
}

func podProofs(pod gjson.Result, wanted *grammar.Command) map[string]proof {
	infra := pod.Get("InfraConfig")
	proofs := map[string]proof{
		"label": {values: sortedPairs(textsOfObject(pod.Get("Labels")))}, "hostname": {values: []string{pod.Get("Hostname").Str}},
		"dns": {values: textsOfArray(infra.Get("DNSServer"))}, "dns-search": {values: textsOfArray(infra.Get("DNSSearch"))},
		"add-host": {values: textsOfArray(infra.Get("HostAdd"))},
	}
	addPortProof(proofs, infra.Get("PortBindings"), wanted)
	// A member that made the pod with `--pod new:NAME` may have given it these.
	maps.DeleteFunc(proofs, func(flag string, _ proof) bool { return wanted.Values[flag] == nil })
	return proofs
}

// podVerbs returns the subcommands that take a pod to a state. A pod that does not exist stands for a new one.
func podVerbs(state string, pod gjson.Result) (verbs []string) {
	running, paused := len(containersIn(pod, "running")), len(containersIn(pod, "paused"))
	when := func(needed bool, verb string) {
		if needed {
			verbs = append(verbs, verb)
		}
	}
	when(paused > 0 && slices.Contains([]string{"started", "unpaused", "stopped", "restarted", "killed"}, state), "unpause")
	switch state {
	case "started":
		// Podman leaves init containers that have done their work out of the pod's state.
		when(pod.Get("State").Str != "Running" && pod.Get("State").Str != "Paused", "start")
	case "stopped":
		when(running+paused > 0, "stop")
	case "killed":
		when(running+paused > 0, "kill")
	case "restarted":
		when(true, "restart")
	case "paused":
		when(running+paused == 0, "start")
		when(running > 0 || paused == 0, "pause")
	}
	return verbs
}

func (t *podTask) report(plan *module.Plan, d podDecision) {
	actions, commands := []string{}, []string{}
	note := func(word string, argvs ...[]string) {
		actions = append(actions, word+" "+t.name)
		for _, argv := range argvs {
			commands = append(commands, strings.Join(t.podman.argv(argv...), " "))
		}
	}
	if d.trial.Exists() {
		note("recovered")
	}
	shown, remove := slices.Clone(d.differences), []string{"pod", "rm", "-f", t.name}
	switch {
	case d.remove && d.create:
		note("recreated", remove, t.createArgs())
		t.Result["reason"] = containerDecision{differences: d.differences}.reason()
	case d.remove:
		note("deleted", remove)
	case d.create:
		note("created", t.createArgs())
	}
	for _, verb := range d.verbs {
		note(strings.TrimSuffix(strings.Replace(verb, "stop", "stopp", 1), "e")+"ed", []string{"pod", verb, t.name})
	}
	if len(d.verbs) > 0 || d.remove != d.create {
		before := "absent"
		if d.pod.Exists() {
			before = strings.ToLower(d.pod.Get("State").Str)
		}
		shown.Add("state", before, t.state)
	}
	t.Result["actions"], t.Result["podman_actions"] = actions, commands
	plan.Changed, plan.Diffs = len(actions) > 0, shown.Diffs("pod "+t.name)
}
