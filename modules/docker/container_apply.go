package docker

import (
	"cmp"
	"maps"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/rollout/container"
)

// replaceSteps put the task's container in the place of old, which is nil if there is none.
func (t *containerTask) replaceSteps(action string, old *docker.Container, described *container.Container) []converge.Step {
	replacer, job := t.replacer, container.Job{Create: func() error { return t.create(old) }}
	if t.wantsRunning() {
		job.Start = t.start
	}
	if t.attached() {
		// Its exit status decides, once it has ended.
		replacer.Trial = container.Trial{}
	}
	steps := []converge.Step{withActionInError(replacer.Step(action, described, job))}
	if t.wantsRunning() && t.Paused != nil && *t.Paused {
		steps = append(steps, converge.Step{Do: func() error { return t.daemon.SetPaused(t.engine.createdID, true) }})
	}
	return steps
}

// spec describes the task's container. A task with no image describes only a change to the old one.
func (t *containerTask) spec(old *docker.Container) (spec docker.Spec, err error) {
	spec = docker.Spec{Config: object{"Image": t.image}, HostConfig: object{}, Networks: map[string]docker.Endpoint{}}
	if t.image == "" {
		spec = old.Spec()
		err = t.daemon.PinImage(spec, old.Image)
		if t.NetworkMode != nil {
			clear(spec.Networks)
		}
		if main, connected := spec.Networks[old.MainNetwork()]; connected && t.MacAddress != nil {
			main.MacAddress = ""
			spec.Networks[old.MainNetwork()] = main
		}
	}
	config, _ := t.wanted["Config"].(object)
	hostConfig, _ := t.wanted["HostConfig"].(object)
	maps.Copy(spec.Config, config)
	maps.Copy(spec.HostConfig, hostConfig)
	if t.image == "" {
		keepAnonymousVolumes(spec.HostConfig, old)
	}
	if t.attached() {
		spec.Config["AttachStderr"], spec.Config["AttachStdin"], spec.Config["StdinOnce"] = true, t.Interactive, t.Interactive
	}
	for _, network := range t.networks {
		if t.image == "" && t.MacAddress == nil {
			network.MacAddress = cmp.Or(network.MacAddress, old.Endpoints()[network.name].MacAddress)
		}
		spec.Networks[network.name] = network.Endpoint
	}
	spec.Platform = cmp.Or(t.Platform, spec.Platform)
	return spec, err
}

func (t *containerTask) create(old *docker.Container) error {
	spec, err := t.spec(old)
	if err != nil {
		return err
	}
	if t.engine.createdID, err = t.daemon.Create(t.Name, spec); err != nil || t.comparisons["networks"] != strictly {
		return err
	}
	// The daemon may have put it on the default bridge.
	created, err := t.daemon.Container(t.engine.createdID)
	if created == nil {
		return err
	}
	for _, network := range t.unwantedNetworks(created) {
		if err := t.daemon.Disconnect(network, created.ID); err != nil {
			return err
		}
	}
	return nil
}

func (t *containerTask) start(c *container.Container) error {
	if t.watched = true; t.attached() {
		return t.startAttached(c)
	}
	return t.engine.Start(c)
}

func (t *containerTask) startAndWatch(c *container.Container, start func(*container.Container) error) error {
	if err := start(c); err != nil || t.run != nil {
		return err
	}
	// A start by hand resets the count of restarts.
	t.watched, c.Restarts = true, 0
	// The container has run, so even a failed trial is a change.
	return converge.LeftChanged(t.replacer.Trial.Watch(t.call.Host, t.engine, c))
}

func (t *containerTask) remove(c *container.Container) error {
	if !c.Running {
		return t.engine.Remove(c)
	}
	if err := t.engine.Stop(c); err != nil {
		return err
	}
	return converge.LeftChanged(t.engine.Remove(c))
}

func (t *containerTask) update(found *docker.Container, mismatches []mismatch) error {
	request := object{}
	for _, m := range mismatches {
		if key := strings.TrimPrefix(m.path, "HostConfig."); strings.HasPrefix(key, "RestartPolicy.") {
			request["RestartPolicy"] = object{"Name": cmp.Or(t.RestartPolicy, "no"), "MaximumRetryCount": t.RestartRetries}
		} else {
			request[key] = m.want
		}
	}
	// The daemon refuses more memory than the old limit on memory and swap, which it had set to twice the memory.
	if memory := asJSON(request["Memory"]).Int(); memory > 0 && request["MemorySwap"] == nil {
		request["MemorySwap"] = found.HostConfig.MemorySwap
		if t.MemorySwap == nil && found.HostConfig.MemorySwap == 2*found.HostConfig.Memory {
			request["MemorySwap"] = 2 * memory
		}
	}
	return t.daemon.Update(found.ID, request)
}
