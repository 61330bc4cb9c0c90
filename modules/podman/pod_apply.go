package podman

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/replace"
)

// apply takes the name's lock and decides again, since another run may have been at work.
func (t *podTask) apply(plan *module.Plan) error {
	slot, err := replace.Take(lockScope+" pod", t.name)
	if err != nil {
		return err
	}
	defer slot.Release()
	d, err := t.decide(plan)
	if err != nil {
		return err
	}
	if d.trial.Exists() {
		if err := t.removeTrial(); err != nil {
			return err
		}
	}
	infra, err := t.inspectContainers(d.pod)
	if err != nil {
		return err
	}
	var service string
	if d.remove && isUp(infra) {
		service = supervision{t.Call}.supervisorOf(infra)
	}
	if d.remove && d.create {
		if err := t.tryNewSettings(d, infra); err != nil {
			t.Result["actions"] = []string{}
			return fmt.Errorf("the new settings of the pod %s do not work, so it was kept with its members: %w", t.name, err)
		}
	}
	failure := t.perform(d, service)
	pod, err := inspectPod(t.podman, t.name)
	t.Result["pod"] = facts(pod)
	if failure == nil && err == nil {
		failure = t.writeUnits(plan, pod)
	}
	if failure != nil {
		t.Result["changed"] = pod.Raw != d.pod.Raw
	}
	return errors.Join(failure, err)
}

// inspectContainers returns a pod's infra container, and allows for the time that its members may take to stop.
func (t *podTask) inspectContainers(pod gjson.Result) (infra gjson.Result, err error) {
	containers, err := inspectMany(t.podman, []string{"container", "inspect"}, textsOfArray(pod.Get("Containers.#.Id")))
	for _, container := range containers {
		t.podman.allowStop(container.Get("Config.StopTimeout").Float())
	}
	return pickContainer(containers, pod.Get("InfraContainerID").Str), err
}

// perform carries out the decision. service, unless empty, runs the pod that is to be removed.
func (t *podTask) perform(d podDecision, service string) error {
	var commands [][]string
	if d.remove && !d.create {
		if err := removeSystemdUnits(t.podman, t.Args); err != nil {
			return err
		}
	}
	if service != "" {
		// It would bring the old pod back.
		if err := (supervision{t.Call}).stopUnit(service); err != nil {
			return err
		}
		if d.create {
			t.Warn("The service %s ran the pod %s and is now stopped. Start it once its unit and its members are up to date.", service, t.name)
		}
	}
	if d.remove {
		if len(containersIn(d.pod, "paused")) > 0 {
			commands = append(commands, []string{"pod", "unpause", t.name})
		}
		commands = append(commands, []string{"pod", "rm", "--force", "--ignore", t.name})
		// Podman will not overwrite the file.
		path := t.Args.String("pod_id_file")
		if content, err := os.ReadFile(path); err == nil && strings.TrimSpace(string(content)) == d.pod.Get("Id").Str {
			_ = os.Remove(path)
		}
	}
	if d.create {
		commands = append(commands, t.createArgs())
	}
	for _, verb := range d.verbs {
		commands = append(commands, []string{"pod", verb, t.name})
	}
	for _, command := range commands {
		output, err := t.podman.change(command...)
		t.Result["stdout"], t.Result["stderr"] = output.Stdout, output.Stderr
		if err != nil {
			return fmt.Errorf("the pod %s: %w", t.name, err)
		}
	}
	return nil
}

func (t *podTask) writeUnits(plan *module.Plan, pod gjson.Result) error {
	if !pod.Exists() {
		return nil
	}
	return writeSystemdUnits(t.Call, t.podman, t.Args, t.Result, plan)
}
