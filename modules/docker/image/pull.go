package image

import (
	"errors"
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/docker/common"
)

// Pull is docker_image_pull.
var Pull = &module.Module{
	Name: "docker_image_pull", Peers: []string{"community.docker.docker_image_pull"}, Group: "docker",
	Summary: "Pull a Docker image",
	Description: []string{"Pulls an image with the logins in the user's `config.json`. It is a change only if the name then stands for another image. " +
		"Check mode asks the registry whether it has another."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "name", Required: true, Doc: "The image's name, with or without a tag or a digest."},
		tagOption,
		{Name: "platform", Doc: "The platform to pull, such as `linux/arm64`."},
		{Name: "pull", Default: "always", Choices: []string{"always", "not_present"}, Doc: "Whether to pull an image that the host has."},
	}),
	Examples: "- name: Get the newest build of 1.4\n  gopack.core.docker_image_pull:\n    name: registry.example.com/web:1.4\n",
	Returns:  []module.Return{imageReturn, actionReturn},
	Logic:    module.Converges(runPull),
}

type pullOptions struct {
	common.APIOptions
	Name, Tag, Platform, Pull string
}

func runPull(call *module.Call, o *pullOptions) error {
	n, err := parseName(o.Name, o.Tag)
	if err != nil {
		return err
	} else if n.isID() {
		return errors.New("Cannot pull an image by ID") //nolint:staticcheck // Plays match the peer's words.
	}
	daemon, err := o.Connect(call)
	if err != nil {
		return err
	}
	p := &puller{daemon: daemon, name: n, platform: docker.ParsePlatform(o.Platform)}
	outcome, err := call.Converge(converge.Resource{Kind: "image", Name: n.String(), Plan: func() (*converge.Change, error) {
		return p.plan(o.Pull == "always", call.Check)
	}})
	after := p.after.ID
	if call.Check && outcome.Changed {
		after = "unknown"
	}
	call.Result["image"], call.Result["actions"] = shown(p.after), outcome.Actions
	call.Result["diff"] = converge.Diff{Before: idOrAbsence(p.before.ID), After: idOrAbsence(after)}
	return err
}

// puller pulls one image, and keeps it as it was before and after.
type puller struct {
	daemon        *docker.Client
	name          name
	platform      docker.Platform
	before, after docker.Image
}

func (p *puller) plan(always, check bool) (_ *converge.Change, err error) {
	if p.before, err = p.daemon.Image(p.name.String(), p.platform); err != nil {
		return nil, err
	}
	p.after = p.before
	present := p.before.ID != "" && p.before.Matches(p.platform)
	if present && (!always || (check && p.before.HasDigest(p.daemon.RemoteDigest(p.name.String())))) {
		return nil, nil
	}
	change := &converge.Change{}
	change.Add("Pulled image "+p.name.String(), func() (err error) {
		if err := p.daemon.Pull(p.name.String(), p.platform); err != nil {
			return fmt.Errorf("Error pulling image %s - %w", p.name, err) //nolint:staticcheck // Plays match the peer's words.
		}
		if p.after, err = p.daemon.Image(p.name.String(), p.platform); err == nil && p.after.ID == p.before.ID && p.after.Platform == p.before.Platform {
			return converge.ErrUnchanged
		}
		return err
	})
	return change, nil
}
