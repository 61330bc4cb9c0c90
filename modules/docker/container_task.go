package docker

import (
	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/rollout/container"
)

// containerTask is one run of docker_container.
type containerTask struct {
	*containerOptions
	call     *module.Call
	daemon   *docker.Client
	engine   *containerEngine
	replacer container.Replacer

	// wanted holds what the task sets, laid out as inspect shows it.
	wanted   object
	networks []wantedNetwork
	// found is the container as it was last seen, or nil.
	found *docker.Container
	// info is `docker info`, once it has been needed.
	info gjson.Result
	// run is set once the container has been started attached.
	run *attachedRun
	// watched reports that the container has had its trial during this task.
	watched bool
}

func runContainer(call *module.Call, o *containerOptions) (err error) {
	if err := checkName("container", o.Name); err != nil {
		call.Result["container"] = object{}
		return o.refuseName(call, "container", o.Name, o.State, err)
	}
	t := &containerTask{containerOptions: o, call: call}
	if t.daemon, err = connect(call, o.Settings); err != nil {
		return err
	}
	if err := t.inspect(); err != nil {
		return err
	}
	if t.found != nil {
		// The task may have given its ID.
		t.Name = t.found.Name
	}
	if t.State != "absent" {
		if err := t.readFields(); err != nil {
			return err
		}
	}
	t.engine = &containerEngine{host: call.Host, daemon: t.daemon, options: o}
	t.replacer = container.Replacer{Host: call.Host, Engine: t.engine, Name: t.Name, HidesStopping: true, Trial: container.Trial{
		Settle: t.SettleTime, Healthy: t.State == "healthy", HealthTimeout: t.HealthyWaitTimeout,
	}}
	err = o.converge(call, "container", t.Name, t, t.replacer.Undoer(), connectionUndoer(t.daemon))
	t.report()
	return err
}

func (t *containerTask) inspect() (err error) {
	t.found, err = t.daemon.Container(t.Name)
	return err
}

func (t *containerTask) report() {
	shown := object{}
	if t.found != nil && t.State != "absent" {
		shown = showContainer(t.found)
	}
	if t.run != nil {
		shown["Output"] = t.run.output
	}
	t.call.Result["container"] = shown
	if len(shown) > 0 {
		t.call.Result["ansible_facts"] = object{"docker_container": shown}
	}
}

// readFields fills in networks and wanted.
func (t *containerTask) readFields() (err error) {
	if err := t.daemon.Require("1.41", "platform"); err != nil && t.Platform != "" {
		return err
	}
	if err := t.readNetworks(); err != nil {
		return err
	}
	t.wanted, err = t.build(containerFields, t.valueOf)
	return err
}

var compatibilityDefaults = object{
	"auto_remove": false, "detach": true, "init": false, "interactive": false, "memory": "0", "privileged": false, "read_only": false, "tty": false,
}

// valueOf returns the value for a row of containerFields, with the defaults that depend on other options.
func (t *containerTask) valueOf(name string) any {
	switch {
	case name == "network_mode" && t.NetworkMode != nil:
		return *t.NetworkMode
	case !t.call.Args.Has(name) && t.ContainerDefaultBehavior == "compatibility":
		return compatibilityDefaults[name]
	}
	return t.call.Args.Value(name)
}
