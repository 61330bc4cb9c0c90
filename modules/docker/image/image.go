package image

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/docker/common"
)

// Module is docker_image.
var Module = &module.Module{
	Name: "docker_image", Peers: []string{"community.docker.docker_image"}, Group: "docker",
	Summary: "Pull, build, load, tag, push, save or remove a Docker image",
	Description: []string{"Gets a missing image from its `source`, and then saves, tags and pushes it as the task asks. " +
		"A build goes through the daemon's own builder and needs no `docker` program. For BuildKit, use `docker_image_build`."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "name", Required: true, Doc: "The image's name, with or without a tag, or its ID."},
		tagOption,
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the host has the image."},
		{Name: "source", Choices: []string{"build", "load", "pull", "local"}, Doc: "Where a missing image comes from. With `local` it must be there."},
		{Name: "force_source", Type: option.Bool, Default: false, Doc: "Build, load or pull although the host has the image."},
		{Name: "force_absent", Type: option.Bool, Default: false, Doc: "Remove the image although a container or another name uses it."},
		{Name: "force_tag", Type: option.Bool, Default: false, Doc: "Move `repository` if it stands for another image."},
		{Name: "build", Type: option.Dict, Doc: "How to build.", Options: classicBuildTable},
		{Name: "load_path", Type: option.Path, Doc: "The archive to load."},
		{Name: "pull", Type: option.Dict, Doc: "How to pull.", Options: option.Table{{Name: "platform", Doc: "The platform to pull, such as `linux/arm64`."}}},
		{Name: "archive_path", Type: option.Path, Doc: "Save the image in this file, unless that holds it already. The file is replaced in one step."},
		{Name: "repository", Doc: "Another name to give the image."},
		{Name: "push", Type: option.Bool, Default: false, Doc: "Push `repository`, or else `name`, unless its registry has this image under that name."},
	}),
	Rules: []option.Rule{
		option.NeedsIf("state", "present", "source"), option.NeedsIf("source", "build", "build"), option.NeedsIf("source", "load", "load_path"),
	},
	Examples: `- name: Build the web server and publish it
  gopack.core.docker_image:
    name: registry.example.com/web:1.4
    source: build
    build:
      path: /srv/web
    push: true
`,
	Returns: []module.Return{imageReturn, actionReturn, {Name: "stdout", When: "after a build or a load", Doc: "What the daemon printed."}},
	Logic:   module.Converges(run),
}

type options struct {
	common.APIOptions
	Name, Tag, State, Source, LoadPath, ArchivePath, Repository string
	ForceSource, ForceAbsent, ForceTag, Push                    bool
	Build                                                       classicBuild
	Pull                                                        struct{ Platform string }
}

// task is one run of docker_image.
type task struct {
	*options
	call   *module.Call
	daemon *docker.Client
	// target is the name that is pushed, and that the result describes.
	name, target name
	// pending reports that check mode has left out a step that brings an image, or moves the target.
	pending    bool
	pushStatus string
}

func run(call *module.Call, o *options) (err error) {
	t := &task{options: o, call: call}
	if err := t.readNames(); err != nil {
		return err
	}
	if t.daemon, err = o.Connect(call); err != nil {
		return err
	}
	plans := []converge.Plan{t.planSource, t.planArchive, t.planTag, t.planPush}
	if o.State == "absent" {
		plans = []converge.Plan{t.planRemoval}
	}
	// Each stage is planned when the one before has run.
	actions := []string{}
	for i := 0; err == nil && i < len(plans); i++ {
		var outcome converge.Outcome
		outcome, err = call.Converge(converge.Resource{Kind: "image", Name: t.name.String(), Plan: plans[i]})
		actions = append(actions, outcome.Actions...)
	}
	call.Result["actions"], call.Result["image"] = actions, map[string]any{}
	switch {
	case err != nil:
		return err
	case o.State == "absent" && len(actions) > 0:
		call.Result["image"] = map[string]any{"state": "Deleted"}
	case o.State == "present":
		return t.report()
	}
	return nil
}

func (t *task) readNames() (err error) {
	if t.name, err = parseName(t.Name, t.Tag); err != nil {
		return err
	}
	if t.target = t.name; t.Repository != "" {
		tag := t.name.tag
		if t.name.isID() || t.name.hasDigest() {
			tag = t.Tag
		}
		t.target, err = parseTarget("`repository`", t.Repository, tag)
	} else if t.Push && (t.name.isID() || t.name.hasDigest()) {
		err = fmt.Errorf("Cannot push an image by ID; specify `repository` to tag and push %s", t.name) //nolint:staticcheck // Plays match the peer's words.
	}
	return err
}

func (t *task) report() error {
	image, err := inspect(t.daemon, t.target)
	if err == nil && image.ID == "" {
		image, err = inspect(t.daemon, t.name)
	}
	described := shown(image)
	if t.call.Result["image"] = described; t.pushStatus != "" {
		described["push_status"] = t.pushStatus
	}
	return err
}

func (t *task) planSource() (change *converge.Change, err error) {
	before, err := inspect(t.daemon, t.name)
	switch {
	case err != nil || (before.ID != "" && (!t.ForceSource || t.Source == "local")):
		return nil, err
	case t.Source == "local":
		return nil, fmt.Errorf("Cannot find the image %s locally", t.name) //nolint:staticcheck // Plays match the peer's words.
	case t.name.isID() && t.Source != "load":
		return nil, fmt.Errorf("Image name must not be an image ID for source=%s; got: %s", t.Source, t.name) //nolint:staticcheck // The same.
	case t.Source == "pull":
		change, err = (&puller{daemon: t.daemon, name: t.name, platform: docker.ParsePlatform(t.Pull.Platform)}).plan(true, t.call.Check)
	case t.Source == "load":
		change, err = t.planLoad(before)
	default:
		change, err = t.planBuild(before)
	}
	t.pending = t.call.Check && change != nil
	return change, err
}

// bring returns the step of a build or a load, which is no change if the name stands for the same image afterwards.
func (t *task) bring(action string, before docker.Image, do func() error) *converge.Change {
	return &converge.Change{Steps: []converge.Step{{Action: action, Do: func() error {
		if err := do(); err != nil {
			return err
		}
		after, err := inspect(t.daemon, t.name)
		switch {
		case err != nil:
			return err
		case after.ID == "":
			return converge.LeftChanged(fmt.Errorf("%s did not contain image '%s'", cmp.Or(t.LoadPath, "the build"), t.name))
		case after.ID == before.ID:
			return converge.ErrUnchanged
		}
		return nil
	}}}}
}

func (t *task) planTag() (*converge.Change, error) {
	if t.Repository == "" {
		return nil, nil
	}
	image, err := inspect(t.daemon, t.name)
	old, otherErr := inspect(t.daemon, t.target)
	if err = errors.Join(err, otherErr); err != nil || (old.ID != "" && (!t.ForceTag || (old.ID == image.ID && !t.pending))) {
		t.pending = false
		return nil, err
	}
	t.pending = t.call.Check
	change := &converge.Change{}
	change.Add(fmt.Sprintf("Tagged image %s to %s", t.name, t.target), func() error { return t.daemon.Tag(image.ID, t.target.repository, t.target.tag) })
	return change, nil
}

func (t *task) planPush() (*converge.Change, error) {
	if !t.Push {
		return nil, nil
	}
	image, err := inspect(t.daemon, t.target)
	remote := t.daemon.RemoteDigest(t.target.String())
	if err != nil || (image.HasDigest(remote) && !t.pending) {
		// Plays read the digest from the status, so it has the form that a push gives it.
		t.pushStatus = t.target.tag + ": digest: " + remote
		return nil, err
	}
	change := &converge.Change{}
	change.Add(fmt.Sprintf("Pushed image %s to %s", t.name.repository, docker.FullImageName(t.target.String())), func() (err error) {
		if t.pushStatus, err = t.daemon.Push(t.target.repository, t.target.tag); err != nil {
			return fmt.Errorf("Error pushing image %s: %w", t.target, err) //nolint:staticcheck // Plays match the peer's words.
		}
		if remote != "" && strings.Contains(t.pushStatus, remote) {
			return converge.ErrUnchanged
		}
		return nil
	})
	return change, nil
}

func (t *task) planRemoval() (*converge.Change, error) {
	image, err := inspect(t.daemon, t.name)
	if image.ID == "" {
		return nil, err
	}
	change := &converge.Change{}
	change.Add("Removed image "+t.name.String(), func() error {
		if _, err := t.daemon.RemoveImage(t.name.String(), t.ForceAbsent); err != nil {
			return fmt.Errorf("Error removing image %s - %w", t.name, err) //nolint:staticcheck // Plays match the peer's words.
		}
		return nil
	})
	return change, nil
}
