package lxd

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Image is lxd_image.
var Image = &module.Module{
	Name:    "lxd_image",
	Group:   "lxd",
	Summary: "Copy, import, publish and delete LXD and Incus images",
	Description: []string{
		"Makes an alias stand for an image, which comes from a remote, from files or from an instance.",
		"The alias moves to another image only once that one is whole. The image that it stood for is kept.",
	},
	Options: withServerOptions(
		option.Option{Name: "alias", Aliases: []string{"name"}, Required: true, Doc: "The image's name, as `ALIAS` or `REMOTE:ALIAS`."},
		option.Option{Name: "state", Default: present, Choices: []string{present, absent},
			Doc: "`absent` removes the alias, and the image too unless it has other aliases."},
		option.Option{Name: "source", Type: option.Raw,
			Doc: "The image to copy: `REMOTE:ALIAS`, an alias on the server itself, or a mapping like the `source` of `gopack.core.lxd_container`."},
		option.Option{Name: "file", Type: option.Path,
			Doc: "The image to import, on the host that the task runs on: a whole image's tarball, or the metadata's if `rootfs` is given."},
		option.Option{Name: "rootfs", Type: option.Path, Doc: "The root file system or disk of an image in two files."},
		option.Option{Name: "instance", Doc: "The stopped instance to publish, or `INSTANCE/SNAPSHOT`. It is published if the alias does not exist."},
		option.Option{Name: "refresh", Type: option.Bool, Default: false,
			Doc: "Although the alias exists, publish `instance` again, or look for a newer image on an image server. " +
				"Files, and images on servers that trust this client, are always compared by fingerprint."},
		option.Option{Name: "type", Default: "container", Choices: []string{"container", "virtual-machine"},
			Doc: "Which kind of image to take from an image server, or what `rootfs` holds."},
		option.Option{Name: "public", Type: option.Bool, Doc: "Whether clients that the server does not trust may copy the image. Unset, it is left alone."},
		option.Option{Name: "auto_update", Type: option.Bool, Doc: "Whether the server keeps an image from an image server up to date. Unset, it is left alone."},
		option.Option{Name: "properties", Type: option.Dict, Doc: "Properties to hold, such as `description`. Others are left alone, and a null unsets one."},
		projectOption,
		targetOption("The cluster member that `instance` must be on. An image itself belongs to the whole cluster."),
	),
	Rules: []option.Rule{option.Exclusive("source", "file", "instance"), option.Needs("rootfs", "file"), option.Needs("target", "instance")},
	Examples: `- name: Copy an image from an image server
  gopack.core.lxd_image:
    alias: hostb:debian
    source: images:debian/13
    auto_update: true

- name: Import an image in two files
  gopack.core.lxd_image:
    alias: app
    file: /srv/images/meta.tar.xz
    rootfs: /srv/images/rootfs.squashfs

- name: Publish a snapshot
  gopack.core.lxd_image:
    alias: app-base
    instance: builder/ready
`,
	Returns: append(objectReturns("`set_alias`, `update`, `delete_alias`"),
		module.Return{Name: "fingerprint", Type: option.Str, When: "state is present, and the image is known", Doc: "The image that the alias stands for."}),
	Logic: module.Converges(func(call *module.Call, o *imageOptions) error {
		t := &imageTask{task: &task{Call: call, kind: "image", fullName: &o.Alias, slashes: true, project: o.Project, target: o.Target}, options: o}
		err := t.runToState(&o.serverOptions, o.State, t.plan)
		if t.fingerprint != "" && err == nil {
			call.Result["fingerprint"] = t.fingerprint
		}
		return err
	}),
}

type imageOptions struct {
	serverOptions
	Alias, State, File, Rootfs, Instance, Type, Project, Target string
	Source                                                      any
	Refresh                                                     bool
	Public, AutoUpdate                                          *bool
	Properties                                                  *value.Dict

	source     *value.Dict
	properties settings
}

// Validate turns a source that is text into a mapping.
func (o *imageOptions) Validate() (err error) {
	if o.Alias == "" || strings.HasSuffix(o.Alias, ":") {
		return errors.New("alias is empty: use ALIAS or REMOTE:ALIAS")
	}
	switch source := o.Source.(type) {
	case nil:
	case *value.Dict:
		o.source = source
	case []any:
		return errors.New("source must be text such as images:debian/13, or a mapping")
	default:
		o.source = value.NewDict().Set("alias", value.Str(source))
	}
	o.properties, err = readSettings("properties", o.Properties)
	return err
}

// applyTo returns an image's settings with the task's options applied to them, and whether that changed them.
func (o *imageOptions) applyTo(image api.ImagePut) (api.ImagePut, bool) {
	wanted := image
	wanted.Properties = overlay(image.Properties, o.properties)
	if o.Public != nil {
		wanted.Public = *o.Public
	}
	if o.AutoUpdate != nil {
		wanted.AutoUpdate = *o.AutoUpdate
	}
	same := wanted.Public == image.Public && wanted.AutoUpdate == image.AutoUpdate && maps.Equal(wanted.Properties, overlay(image.Properties, nil))
	return wanted, !same
}

// imageTask is one run of lxd_image. The task's own name is the alias.
type imageTask struct {
	*task
	options *imageOptions
	// fingerprint is the image that the alias is to stand for. It is empty until that is known.
	fingerprint string
	// fileSum is the fingerprint of the task's files, which are read for it only once.
	fileSum string
}

func (t *imageTask) plan() (*converge.Change, error) {
	alias, etag, err := lookUp(t.task, t.client.Aliases(), t.name)
	var old *api.Image
	if alias != nil {
		old, _, err = lookUp(t.task, t.client.Images(), alias.Target)
	}
	if err != nil {
		return nil, err
	}
	t.setOldPresence(old != nil)
	if t.options.State == absent {
		return t.planRemoval(old), nil
	}
	origin, err := t.findOrigin(old)
	if err != nil {
		return nil, err
	}
	var stored *api.Image
	if t.fingerprint = origin.fingerprint; t.fingerprint != "" {
		if stored, _, err = lookUp(t.task, t.client.Images(), t.fingerprint); err != nil {
			return nil, err
		}
	}
	change := &converge.Change{}
	wanted, differs := t.options.applyTo(api.ImagePut{})
	if stored != nil {
		t.fingerprint = stored.Fingerprint
		wanted, differs = t.options.applyTo(stored.Writable())
	}
	after := t.describe(t.fingerprint, wanted)
	switch {
	case stored != nil && old != nil && old.Fingerprint == stored.Fingerprint:
		if differs {
			t.add(change, "update", t.updateSettings)
		}
	case stored != nil:
		t.add(change, "set_alias", func() error { return t.adopt(alias, etag) })
	default:
		t.add(change, "create", func() error {
			err := t.create(origin, old, alias, etag)
			if origin.mayBeOld {
				after["fingerprint"] = t.fingerprint
			}
			return err
		})
		if origin.mayBeOld {
			if wanted, differs = t.options.applyTo(old.Writable()); !differs {
				change.Steps[0].Effect = converge.MayChange
			}
			after = t.describe(old.Fingerprint, wanted)
		}
	}
	change.Diffs = []converge.Diff{{Before: t.describeImage(old), After: after}}
	return change, nil
}

func (t *imageTask) planRemoval(old *api.Image) *converge.Change {
	change := &converge.Change{Diffs: []converge.Diff{{Before: t.describeImage(old), After: t.describeImage(nil)}}}
	switch {
	case old == nil:
	case len(old.Aliases) > 1:
		t.add(change, "delete_alias", func() error { return t.client.Aliases().Delete(t.name) })
	default:
		t.add(change, "delete", func() error { return t.client.Images().Delete(old.Fingerprint) })
	}
	return change
}

// create fetches the image and gives it the alias. old and alias are nil if there is none yet.
func (t *imageTask) create(origin imageOrigin, old *api.Image, alias *api.ImageAliasesEntry, etag string) (err error) {
	if t.fingerprint, err = origin.fetch(); err != nil {
		return err
	}
	if old == nil || old.Fingerprint != t.fingerprint {
		// After a lost race the image stays too, and the next plan finds it.
		return converge.LeftChanged(t.adopt(alias, etag))
	}
	// Incus resets the settings of an image that it is asked to copy again.
	wanted, differs := t.options.applyTo(old.Writable())
	now, etag, err := t.client.Images().Get(t.fingerprint)
	if err == nil && !reflect.DeepEqual(now.Writable(), wanted) {
		err = t.client.Images().Update(t.fingerprint, wanted, etag)
	}
	if err == nil && !differs {
		return converge.ErrUnchanged
	}
	return err
}

// adopt gives the image its settings, and then the alias.
func (t *imageTask) adopt(alias *api.ImageAliasesEntry, etag string) error {
	if err := t.updateSettings(); err != nil {
		return err
	}
	if alias == nil {
		return t.client.Aliases().Create(map[string]string{"name": t.name, "target": t.fingerprint})
	}
	return t.client.Aliases().Update(t.name, api.ImageAliasesEntryPut{Description: alias.Description, Target: t.fingerprint}, etag)
}

func (t *imageTask) updateSettings() error {
	image, etag, err := t.client.Images().Get(t.fingerprint)
	if err != nil {
		return fmt.Errorf("cannot read the image %s: %w", t.fingerprint, err)
	}
	wanted, differs := t.options.applyTo(image.Writable())
	if !differs {
		return nil
	}
	return t.client.Images().Update(t.fingerprint, wanted, etag)
}

func (t *imageTask) describeImage(image *api.Image) map[string]any {
	if image == nil {
		return map[string]any{"state": absent}
	}
	return t.describe(image.Fingerprint, image.Writable())
}

// describe returns one side of the diff. Of the properties it shows those that the task names.
func (t *imageTask) describe(fingerprint string, image api.ImagePut) map[string]any {
	properties := only(image.Properties, func(key string) bool {
		_, named := t.options.properties[key]
		return named
	})
	shown := map[string]any{"state": present, "alias": t.name, "public": image.Public, "auto_update": image.AutoUpdate, "properties": properties}
	if fingerprint != "" {
		shown["fingerprint"] = fingerprint
	}
	return shown
}

// aliasedImage returns the image that an alias or a fingerprint stands for on the server.
func aliasedImage(client *lxd.Client, name string) (*api.Image, error) {
	fingerprint, err := client.ResolveAlias(name)
	if err != nil {
		return nil, err
	}
	image, _, err := client.Images().Get(fingerprint)
	return image, err
}
