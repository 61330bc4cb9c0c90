package docker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
	"gopack/internal/value"
)

// containerTask is one run of docker_container.
type containerTask struct {
	*daemon
	args        option.Args
	name, state string
	pullPolicy  string
	comparisons map[string]string
	// wanted holds what the task sets, laid out as inspect shows it.
	wanted   object
	networks []membership
	info     gjson.Result
	engine   *engine
	slot     *replace.Slot
	// run is set once the container has been started attached.
	run *attachedRun
	// watched reports that the container has passed its trial during this task.
	watched bool
}

func planContainer(call *module.Call) (*module.Plan, error) {
	name := strings.TrimPrefix(call.Args.String("name"), "/")
	if err := checkName("container", name); err != nil {
		call.Result["container"] = object{}
		return planBadName(call, err, "/containers/json?all=1", "#.Names|@flatten", "/"+name)
	}
	t, err := newContainerTask(call, name)
	if err != nil {
		return nil, err
	}
	backup, err := t.inspectContainer(replace.BackupName(t.name))
	if err != nil {
		return nil, err
	}
	interrupted := backup.Exists() || replace.Interrupted(t.scope("container"), t.name)
	pulls := t.pullPolicy == "always" && t.state != "absent" && t.args.Has("image") && !isImageID(t.args.String("image"))
	plan, err := t.plan(&subject{
		kind: "container", name: t.name, decide: t.decide, prepare: t.prepare, report: t.report,
		needed: interrupted || pulls || t.state == "healthy",
	})
	if err == nil && (interrupted || call.Check && pulls && t.args.String("pull_check_mode_behavior") == "always") {
		plan.Changed = true
	}
	return plan, err
}

func newContainerTask(call *module.Call, name string) (t *containerTask, err error) {
	t = &containerTask{args: call.Args, name: name, state: call.Args.String("state"), wanted: object{}}
	if t.pullPolicy, err = readPull(t.args.Value("pull")); err != nil {
		return nil, err
	}
	if t.comparisons, err = readComparisons(t.args.Dict("comparisons")); err != nil {
		return nil, err
	}
	if t.daemon, err = connect(call); err != nil {
		return nil, err
	}
	t.engine = &engine{daemon: t.daemon}
	found, err := t.inspectContainer(t.name)
	if err != nil {
		return nil, err
	}
	if found.Exists() {
		// The task may have given its ID.
		t.name = nameOf(found)
	}
	if t.state == "absent" {
		return t, nil
	}
	if image := t.args.String("image"); t.args.Has("image") {
		if _, err := reference.ParseAnyReference(image); err != nil {
			return nil, fmt.Errorf("%q cannot name an image: %w", image, err)
		}
	}
	if t.args.String("platform") != "" {
		if err := t.needsAPI("1.41", "platform"); err != nil {
			return nil, err
		}
	}
	if err := t.readNetworks(); err != nil {
		return nil, err
	}
	return t, t.readFields()
}

func readPull(given any) (string, error) {
	if policy := value.Str(given); slices.Contains([]string{"never", "missing", "always"}, policy) {
		return policy, nil
	}
	if always, isBool := option.Convert(option.Bool, given); !isBool {
		return "", fmt.Errorf("value of pull must be one of: never, missing, always, true, false, got: %s", value.Str(given))
	} else if always == true {
		return "always", nil
	}
	return "missing", nil
}

// valueOf returns an option's value, with the defaults that hang on other options.
func (t *containerTask) valueOf(name string) any {
	switch {
	case t.args.Has(name):
		return t.args.Value(name)
	case name == "network_mode" && len(t.networks) > 0 && t.args.Bool("networks_cli_compatible"):
		return t.networks[0].name
	case t.args.String("container_default_behavior") == "compatibility":
		return object{
			"auto_remove": false, "detach": true, "init": false, "interactive": false, "memory": "0",
			"paused": false, "privileged": false, "read_only": false, "tty": false,
		}[name]
	}
	return nil
}

func (t *containerTask) readFields() (err error) {
	for _, f := range containerFields {
		v := t.valueOf(f.Name)
		if f.path == "" || v == nil && (f.with == "" || !t.args.Has(f.with)) {
			continue
		}
		if err := t.needsAPI(f.since, f.Name); err != nil {
			return err
		}
		if f.build != nil {
			if v, err = f.build(t, v); err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
		}
		if v != nil {
			put(t.wanted, f.path, v)
		}
	}
	return nil
}

func (t *containerTask) wantsRunning() bool { return t.state == "started" || t.state == "healthy" }

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func (t *containerTask) trial() replace.Trial {
	return replace.Trial{
		Settle: seconds(t.args.Float("settle_time")), Healthy: t.state == "healthy",
		HealthTimeout: seconds(t.args.Float("healthy_wait_timeout")),
	}
}

// prepare clears up after a run that was killed, and pulls: all before the container is touched.
func (t *containerTask) prepare(slot *replace.Slot) (changed bool, err error) {
	t.slot = slot
	if changed, err = slot.Recover(t.engine, t.trial()); err != nil || t.state == "absent" || !t.args.Has("image") {
		return changed, err
	}
	before, err := t.wantedImage()
	name := t.args.String("image")
	if err != nil || before.Exists() && (t.pullPolicy != "always" || isImageID(name)) {
		return changed, err
	}
	if err := t.pull(name, parsePlatform(t.args.String("platform"))); err != nil {
		return changed, fmt.Errorf("cannot pull the image %s: %w", name, err)
	}
	after, err := t.wantedImage()
	if err == nil && !after.Exists() {
		err = fmt.Errorf("the image %s was pulled, but is not built for %s", name, t.args.String("platform"))
	}
	return changed || idOf(before) != idOf(after), err
}

// wantedImage inspects the task's image. It does not Exist if it has yet to be pulled.
func (t *containerTask) wantedImage() (gjson.Result, error) {
	name := t.args.String("image")
	image, err := t.inspectImageFor(name, t.args.String("platform"))
	switch {
	case err != nil || image.Exists() && suits(image, parsePlatform(t.args.String("platform"))):
		return image, err
	case isImageID(name):
		return image, fmt.Errorf("there is no image with the ID %s", name)
	case t.pullPolicy == "never":
		return image, fmt.Errorf("the image %s is not on this host, and pull is never", strings.TrimSpace(name+" "+t.args.String("platform")))
	}
	return gjson.Result{}, nil
}

func (t *containerTask) decide() (*work, error) {
	found, err := t.observe()
	if err != nil {
		return nil, err
	}
	todo := &work{}
	if t.state == "absent" {
		if found.Exists() {
			todo.differences.Add("exists", true, false)
			todo.add("remove the container "+t.name, func() error { return t.remove(found) })
		}
		return todo, nil
	}
	var image gjson.Result
	if t.args.Has("image") {
		if image, err = t.wantedImage(); err != nil {
			return nil, err
		}
		if !image.Exists() {
			// prepare does it.
			todo.add("pull the image "+t.args.String("image"), func() error { return errors.New("it was removed at once") })
		}
	}
	if !found.Exists() || found.Get("State.Status").Str == "removing" {
		if !t.args.Has("image") {
			return nil, fmt.Errorf("there is no container %s, and no image to create it from; set image", t.name)
		}
		todo.differences.Add("exists", false, true)
		todo.add("set up "+t.name, func() error { return t.createAfter(found) })
		return todo, nil
	}
	return todo, t.decideExisting(todo, found, image)
}

func (t *containerTask) decideExisting(todo *work, found, image gjson.Result) (err error) {
	t.compareImage(todo, found, image)
	t.comparePlatform(todo, found)
	replacing := len(todo.differences) > 0 || t.args.Bool("recreate")
	// A container that stays on another platform of the image has that platform's variables and labels.
	otherPlatform := !replacing && !suits(image, parsePlatform(platformOf(found)))
	if !image.Exists() || otherPlatform || t.args.String("image_comparison") == "current-image" {
		if image, err = t.inspectImageFor(found.Get("Image").Str, platformOf(found)); err != nil {
			return err
		}
	}
	mismatches, err := t.compare(found, image)
	if err != nil {
		return err
	}
	for _, m := range mismatches {
		todo.differences.Add(m.Name, m.have, m.want)
		replacing = replacing || !m.inPlace
	}
	var networks work
	if !replacing && t.comparisons["networks"] != ignoring {
		replacing = t.decideNetworks(&networks, found)
		todo.differences = append(todo.differences, networks.differences...)
	}
	if replacing {
		todo.add("replace "+t.name, func() error { return t.replace(found) })
		return nil
	}
	if len(mismatches) > 0 {
		todo.add("update "+t.name, func() error { return t.update(found, mismatches) })
	}
	todo.steps = append(todo.steps, networks.steps...)
	t.decideState(todo, describe(found))
	return nil
}

func (t *containerTask) compareImage(todo *work, found, image gjson.Result) {
	if !t.args.Has("image") || t.comparisons["image"] == ignoring {
		return
	}
	have, want := found.Get("Config.Image").Str, t.args.String("image")
	if haveID := found.Get("Image").Str; haveID != idOf(image) {
		todo.differences.Add("image", have+" "+haveID, strings.TrimSpace(want+" "+idOf(image)))
	} else if t.args.String("image_name_mismatch") == "recreate" && fullImageName(have) != fullImageName(want) {
		todo.differences.Add("image", have, want)
	}
}

// comparePlatform is for the containerd image store, where the platforms of an image share one ID.
func (t *containerTask) comparePlatform(todo *work, found gjson.Result) {
	have, want := platformOf(found), t.args.String("platform")
	if have != "" && t.comparisons["platform"] != ignoring && !agree(parsePlatform(have), parsePlatform(want)) {
		todo.differences.Add("platform", have, want)
	}
}

func (t *containerTask) decideState(todo *work, c *replace.Container) {
	paused := c.Paused
	switch {
	case t.wantsRunning() && !c.Running:
		todo.differences.Add("running", false, true)
		todo.add("start "+t.name, func() error { return t.startAndWatch(c, t.start) })
	case t.wantsRunning() && t.args.Bool("restart"):
		todo.differences.Add("restarted", false, true)
		todo.add("restart "+t.name, func() error { return t.startAndWatch(c, t.engine.restart) })
		paused = false
	case t.state == "stopped" && c.Running:
		todo.differences.Add("running", true, false)
		todo.add("stop "+t.name, func() error { return t.engine.Stop(c) })
	}
	if want, given := t.valueOf("paused").(bool); given && t.wantsRunning() && want != paused {
		todo.differences.Add("paused", paused, want)
		todo.add("pause or resume "+t.name, func() error { return t.engine.setPaused(c, want) })
	}
}

// observe inspects the container and puts it in the result.
func (t *containerTask) observe() (gjson.Result, error) {
	found, err := t.inspectContainer(t.name)
	t.call.Result["container"] = object{}
	delete(t.call.Result, "ansible_facts")
	if err != nil || t.state == "absent" || !found.Exists() && t.run == nil {
		return found, err
	}
	shown := showContainer(found)
	if t.run != nil {
		shown["Output"] = t.run.output.String()
	}
	t.call.Result["container"], t.call.Result["ansible_facts"] = shown, object{"docker_container": shown}
	return found, nil
}

// report waits for what the task has still to wait for, and returns the container as it then is.
func (t *containerTask) report() error {
	var failure error
	if t.run != nil {
		failure = t.finishRun()
	} else if t.state == "healthy" && !t.watched {
		c, err := t.engine.Inspect(t.name)
		if failure = err; c != nil && c.Health != "" && c.Health != replace.Healthy {
			trial := t.trial()
			trial.Settle = 0
			failure = trial.Watch(t.engine, c)
		}
	}
	_, err := t.observe()
	return errors.Join(failure, err)
}
