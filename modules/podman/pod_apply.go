package podman

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"gopack/internal/module"
	"gopack/internal/replace"
)

// trialName is the name of the empty pod on which new settings are tried. A pod cannot be renamed, so it cannot be kept aside.
func trialName(name string) string { return name + ".gopack-trial" }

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
	if infra := d.pod.Get("InfraContainerID").Str; d.remove && infra != "" {
		container, err := inspectContainer(t.podman, infra)
		if err != nil {
			return err
		}
		if isUp(container) {
			t.service = supervision{t.Call}.supervisorOf(container)
		}
	}
	if d.remove && d.create {
		if err := t.tryNewSettings(d); err != nil {
			t.Result["actions"] = []string{}
			return fmt.Errorf("the new settings of the pod %s do not work, so it was kept with its members: %w", t.name, err)
		}
	}
	failure := t.perform(d)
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

func (t *podTask) perform(d podDecision) error {
	var commands [][]string
	if d.remove && !d.create {
		if err := removeSystemdUnits(t.podman, t.Args); err != nil {
			return err
		}
	}
	if d.remove && t.service != "" {
		// It would bring the old pod back.
		if err := (supervision{t.Call}).stopUnit(t.service); err != nil {
			return err
		}
		if d.create {
			t.Warn("The service %s ran the pod %s and is now stopped. Start it once its unit and its members are up to date.", t.service, t.name)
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

// tryNewSettings makes a trial pod and, if the pod is to run or runs now, starts it: addresses and ports fail only then.
func (t *podTask) tryNewSettings(d podDecision) (failure error) {
	if err := t.checkUntried(d.pod); err != nil {
		return err
	}
	defer func() { failure = errors.Join(failure, t.removeTrial()) }()
	flags := podFlags.without("infra_name", "infra_conmon_pidfile", "pod_id_file").words(t.Args)
	if _, err := t.podman.change(append([]string{"pod", "create", "--name", trialName(t.name)}, flags...)...); err != nil {
		return err
	}
	running, paused := containersIn(d.pod, "running", "paused"), containersIn(d.pod, "paused")
	if t.wanted.Last("infra") == "false" || len(running) == 0 && !slices.Contains(d.verbs, "start") {
		return nil
	}
	_, err := t.podman.change("pod", "start", trialName(t.name))
	if err == nil || len(running) == 0 || !t.conflictsWith(d.pod, err) {
		return err
	}
	if t.service != "" {
		return t.tryWithoutService()
	}
	if len(paused) > 0 {
		// Podman stops no paused container, and says so below if this fails.
		_, _ = t.podman.change("pod", "unpause", t.name)
	}
	if _, err = t.podman.change("pod", "stop", t.name); err == nil {
		_, err = t.podman.change("pod", "start", trialName(t.name))
	}
	if err != nil {
		removeErr := t.removeTrial()
		_, startErr := t.podman.change(append([]string{"start"}, running...)...)
		if startErr == nil && len(paused) > 0 {
			_, startErr = t.podman.change(append([]string{"pause"}, paused...)...)
		}
		return errors.Join(err, removeErr, startErr)
	}
	return nil
}

// tryWithoutService starts the trial pod while the service of the old one is stopped.
func (t *podTask) tryWithoutService() error {
	systemd := supervision{t.Call}
	err := systemd.stopUnit(t.service)
	if err == nil {
		_, err = t.podman.change("pod", "start", trialName(t.name))
	}
	if err != nil {
		return errors.Join(err, t.removeTrial(), systemd.restartUnit(t.service))
	}
	return nil
}

// conflictsWith reports that the trial pod could not start because the old pod holds a port or an address.
func (t *podTask) conflictsWith(old gjson.Result, err error) bool {
	text := strings.ToLower(err.Error())
	if !strings.Contains(text, "address already in use") {
		return strings.Contains(text, "already allocated") || strings.Contains(text, "already in use")
	}
	for _, bindings := range old.Get("InfraConfig.PortBindings").Map() {
		for _, port := range bindings.Get("#.HostPort").Array() {
			if strings.Contains(text, ":"+port.Str+":") || strings.Contains(text, "port "+port.Str) {
				return true
			}
		}
	}
	return false
}

// checkUntried checks the settings that a trial pod cannot share with the real one.
func (t *podTask) checkUntried(old gjson.Result) error {
	if name := t.Args.String("infra_name"); name != "" {
		if err := checkWorkloadName("container", name); err != nil {
			return err
		}
		if holder, err := inspectContainer(t.podman, name); err != nil {
			return err
		} else if holder.Exists() && holder.Get("Pod").Str != old.Get("Id").Str {
			return fmt.Errorf("infra_name: another container is named %s", name)
		}
	}
	for _, option := range []string{"pod_id_file", "infra_conmon_pidfile"} {
		if path := t.Args.String(option); path != "" {
			if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
				return fmt.Errorf("%s: cannot write in %s: %w", option, filepath.Dir(path), err)
			}
		}
	}
	if content, err := os.ReadFile(t.Args.String("pod_id_file")); err == nil && strings.TrimSpace(string(content)) != old.Get("Id").Str {
		return fmt.Errorf("pod_id_file: %s exists and is not this pod's", t.Args.String("pod_id_file"))
	}
	return nil
}

func (t *podTask) removeTrial() error {
	_, err := t.podman.change("pod", "rm", "--force", "--ignore", "--time", "0", trialName(t.name))
	return err
}

func (t *podTask) writeUnits(plan *module.Plan, pod gjson.Result) error {
	if !pod.Exists() {
		return nil
	}
	return writeSystemdUnits(t.Call, t.podman, t.Args, t.Result, plan)
}
