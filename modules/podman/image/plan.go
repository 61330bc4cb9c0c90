package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/resource"
	"gopack/modules/podman/versions"
)

type task struct {
	resource.Task
	*options
	// image is what the name stood for when it was seen last, whatever its platform. It is nil if there is none.
	image *podman.Image
	// fetched reports that this task has pulled or built it.
	fetched bool
}

func run(call *module.Call, o *options) error {
	t := &task{Task: resource.NewTask(call, "image", o.Options), options: o}
	call.Result["image"] = common.Facts(nil)
	if o.State == "quadlet" {
		return t.writeQuadlet()
	}
	outcome, err := t.Converge(t.plan)
	if o.State == "absent" && outcome.Changed {
		call.Result["image"] = map[string]string{"state": "Deleted"}
	} else if o.State != "absent" && t.image != nil && (t.fetched || o.fitsPlatform(t.image)) {
		call.Result["image"] = []json.RawMessage{t.image.Raw}
	}
	return err
}

func (t *task) writeQuadlet() error {
	const ignored = "An .image file only pulls, so `%s` has no effect with `state: quadlet`."
	if t.Path != "" {
		t.Call.Warn(ignored, "path")
	}
	if t.Push {
		t.Call.Warn(ignored, "push")
	}
	extra, err := splitArguments("pull_extra_args", t.PullExtraArgs)
	if err != nil {
		return err
	}
	source := quadlet.ImageSource{Reference: t.reference(), PullArgs: t.takeLogin(extra)}
	if t.Username != "" {
		source.AuthFile = podman.AuthFileContent(t.Username, t.Password, cmp.Or(podman.RegistryOf(t.Name), "docker.io"))
	}
	return t.WriteQuadlet(quadlet.Image(source))
}

// observe inspects the image. It returns nil for one that is missing or is for another platform.
func (t *task) observe(reference string) (_ *podman.Image, err error) {
	t.image, err = podman.Inspect[podman.Image](t.Client, "image", strings.TrimPrefix(reference, "docker://"))
	isBadName := podman.Says(err, "invalid reference format", "repository name must", "parsing reference", "invalid checksum digest", "unsupported digest algorithm")
	if podman.Says(err, "unsupported transport") || isBadName && t.State == "absent" {
		return nil, nil
	}
	if t.image == nil || !t.fitsPlatform(t.image) {
		return nil, err
	}
	return t.image, nil
}

func (t *task) plan() (*converge.Change, error) {
	old, err := t.observe(t.reference())
	if err != nil {
		return nil, err
	}
	if t.State == "absent" {
		return t.planRemoval(old)
	}
	change := &converge.Change{}
	fetch, err := t.planFetch(old)
	if err == nil && fetch != nil {
		change.Diffs = idDiff(t.reference(), old, "a new image")
		err = t.addStep(change, fetch, func() error {
			former := t.image
			if err := t.fetch(*fetch); err != nil {
				return err
			}
			switch {
			case t.image == nil:
				// A name with a transport is stored under another name, and cannot be looked up.
				change.Diffs = idDiff(t.reference(), old, "")
			case former != nil && former.ID == t.image.ID:
				change.Diffs = nil
				return converge.ErrUnchanged
			default:
				change.Diffs = idDiff(t.reference(), old, t.image.ID)
			}
			return nil
		})
	}
	if err != nil || !t.Push {
		return change, err
	}
	push, err := t.planPush()
	if err != nil {
		return nil, err
	}
	return change, t.addStep(change, push, func() error { return t.transfer(*push) })
}

func (t *task) addStep(change *converge.Change, command *transfer, do func() error) error {
	change.Steps = append(change.Steps, converge.Step{Action: command.action, Commands: []string{t.Client.Line(command.args...)}, Do: do})
	return versions.CheckCommand(t.Client, command.args, nil)
}

func idDiff(reference string, old *podman.Image, after any) []converge.Diff {
	difference := converge.Difference{Option: "id", After: after}
	if old != nil {
		difference.Before = old.ID
	}
	return converge.Differences{difference}.Diffs("image " + reference)
}

// planFetch returns the pull or the build that the image needs, or nil.
func (t *task) planFetch(old *podman.Image) (*transfer, error) {
	switch {
	case t.State == "build" || t.Path != "" || t.Build.File != nil || t.Build.ContainerFile != nil:
		return t.planBuild(old)
	case old != nil && (!t.Force || !t.Pull):
		return nil, nil
	case !t.Pull:
		return nil, fmt.Errorf("image %s is not on this host, and `pull` is false", t.reference())
	}
	extra, err := splitArguments("pull_extra_args", t.PullExtraArgs)
	return &transfer{
		verb: "pull", action: "Pulled image " + t.reference(), images: []string{t.reference()},
		args: slices.Concat([]string{"pull", t.reference()}, t.platformFlags(), t.registryFlags(), extra),
	}, err
}

// fetch pulls or builds the image, and looks at what its name then stands for.
func (t *task) fetch(command transfer) error {
	if err := t.transfer(command); err != nil {
		return err
	}
	t.fetched = true
	if fitting, err := t.observe(t.reference()); fitting != nil || t.image == nil {
		return converge.LeftChanged(err)
	}
	if command.verb == "build" && !slices.Contains(command.args, "--no-cache") {
		// Podman 4.3 takes cached layers that were built for another platform.
		command.args = slices.Concat([]string{"build", "--no-cache"}, command.args[1:])
		return converge.LeftChanged(t.fetch(command))
	}
	t.Call.Warn("The task asks for %s, but the image %s is for %s/%s.", cmp.Or(t.Platform, t.Arch), t.reference(), t.image.Os, t.image.Architecture)
	return nil
}

func (t *task) planRemoval(old *podman.Image) (_ *converge.Change, err error) {
	// Anything shorter is too likely a name, such as cafe, that happens to begin some other image's ID.
	const shortestID = 6
	reference, action := t.reference(), "Removed image "+t.reference()
	if id := strings.TrimPrefix(t.Name, "sha256:"); old == nil && len(id) >= shortestID && strings.Trim(id, "0123456789abcdef") == "" {
		if old, err = t.observe(id); old == nil || !strings.HasPrefix(old.ID, id) {
			return nil, err
		}
		reference, action = id, "Removed image with ID "+id
	}
	if old == nil {
		return nil, nil
	}
	remove := t.Step(action, append([]string{"rmi", reference}, flagIf(t.Force, "--force")...)...)
	return &converge.Change{Diffs: idDiff(reference, old, nil), Steps: []converge.Step{remove}}, nil
}
