package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd"
	"gopack/internal/value"
)

// source is what an instance or an image is made from, as LXD's API takes it.
type source struct {
	fields map[string]any
	// private is the server that holds the image, if pulling from it needs a secret.
	private *lxd.Client
}

func (s *source) text(key string) string {
	text, _ := s.fields[key].(string)
	return text
}

// sourceExtensions names the API extension that brought each of the newer keys of a source.
var sourceExtensions = map[string]string{
	"allow_inconsistent":         "instance_allow_inconsistent_copy",
	"conversion_options":         "instance_import_conversion",
	"disk_volumes_mode":          "replicator_custom_volumes",
	"image_registry":             "image_registries",
	"override_snapshot_profiles": "override_snapshot_profiles_on_copy",
	"source_disk_size":           "instance_import_conversion",
}

// withSecret runs a request that pulls the image. A private image gets a secret that lasts as long as the request.
func (s *source) withSecret(request func() error) error {
	if s.private != nil {
		secret, cancel, err := s.private.ImageSecret(s.text("fingerprint"))
		if err != nil {
			return err
		}
		defer cancel()
		s.fields["secret"] = secret
	}
	return s.explain(request())
}

// explain adds what the server leaves out when it refuses the source.
func (s *source) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "Image not provided"):
		// This is how Incus reports an image that it does not have.
		return fmt.Errorf("%w (the image %s was not found)", err, cmp.Or(s.text("alias"), s.text("fingerprint")))
	case strings.Contains(strings.ToLower(err.Error()), "image registry"):
		return fmt.Errorf("%w. This LXD pulls only from its own image registries: add one on the server with `lxc image registry create`, "+
			"and name it in source.image_registry, with no remote in source.alias", err)
	}
	return err
}

// readSource checks the source, and replaces the name of a remote by what the server needs to reach it.
func (t *task) readSource(given *value.Dict, server *serverOptions) (*source, error) {
	s := &source{fields: maps.Collect(given.All())}
	known := map[string]bool{"remote": true}
	for field := range reflect.TypeFor[api.InstanceSource]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known[name] = true
		// YAML reads an alias such as 12 as a number.
		if item := s.fields[name]; item != nil && field.Type.Kind() == reflect.String {
			s.fields[name] = value.Str(item)
		}
	}
	for _, key := range given.Keys() {
		if !known[key] {
			t.Warn("LXD knows no source.%s, and passes over it.", key)
		}
		if extension := sourceExtensions[key]; extension != "" && !slices.Contains([]string{"None", "False", "0", "", "[]"}, value.Str(s.fields[key])) {
			if err := t.client.Require(extension, key); err != nil {
				return nil, err
			}
		}
	}
	s.fields["type"] = cmp.Or(s.text("type"), "image")
	name, explicit := s.takeRemoteName()
	if name == "" {
		return s, nil
	}
	config, err := server.Engine.FindConfig(t.Host, server.ConfigDir, lxd.Knowing(name))
	if err != nil {
		return nil, err
	}
	remote, err := config.Remote(name)
	if err != nil {
		if !explicit && t.AsPeer {
			return s, nil // To the Python module, a colon is part of the alias.
		}
		return nil, err
	}
	if s.text("type") != "image" {
		return nil, fmt.Errorf("only an image can come from a named remote, and type is %s", s.text("type"))
	}
	if !explicit {
		s.fields["alias"] = strings.TrimPrefix(s.text("alias"), name+":")
	}
	if remote.ServesOnlyImages() {
		pin, err := config.Pin(name)
		if pin != nil {
			s.fields["certificate"] = string(lxd.EncodeCertificate(pin))
		}
		address := remote.Addresses()[0]
		if name == "images" && address == config.Engine.ImagesAddress() {
			address = t.client.Kind().ImagesAddress()
		}
		s.pullFrom(t.client, address, remote.Protocol, remote.Project)
		return s, err
	}
	return s, s.findOnServer(t, lxd.Target{Engine: server.Engine, Remote: name, Project: s.text("project"), ConfigDir: server.ConfigDir})
}

// takeRemoteName returns the remote that the source names, and whether the name had a key of its own or was a prefix of the alias.
func (s *source) takeRemoteName() (name string, explicit bool) {
	name, server := s.text("remote"), s.text("server")
	delete(s.fields, "remote")
	if name == "" && !strings.Contains(server, "://") {
		name = server
	}
	if name != "" {
		delete(s.fields, "server")
		return strings.TrimSuffix(name, ":"), true
	}
	if prefix, _, found := strings.Cut(s.text("alias"), ":"); found && server == "" && s.text("image_registry") == "" {
		return prefix, false
	}
	return "", false
}

func (s *source) pullFrom(puller *lxd.Client, address, protocol, project string) {
	// LXD and Incus each have their own name for the protocol that they share.
	if lxd.SharedProtocol(protocol) == string(lxd.LXD) {
		protocol = string(puller.Kind())
	}
	s.fields["server"], s.fields["protocol"], s.fields["mode"] = address, protocol, "pull"
	if project != "" && s.text("project") == "" {
		s.fields["project"] = project
	}
}

// findOnServer looks the image up as this client, because the server that pulls it is not trusted there.
func (s *source) findOnServer(t *task, target lxd.Target) error {
	endpoint, err := target.Resolve(t.Host)
	if err != nil {
		return err
	}
	holder, err := endpoint.Connect(t.Host)
	if err != nil {
		return err
	}
	if err := holder.RequireTrust(); err != nil {
		return err
	}
	asked := cmp.Or(s.text("fingerprint"), s.text("alias"))
	if asked == "" {
		return errors.New("an image on a named remote needs alias or fingerprint")
	}
	image, err := aliasedImage(holder, asked)
	if err != nil {
		return fmt.Errorf("cannot find the image %s on the remote %s: %w", asked, target.Remote, err)
	}
	delete(s.fields, "alias")
	s.fields["fingerprint"] = image.Fingerprint
	environment := holder.Info.Environment
	if environment.Certificate == t.client.Info.Environment.Certificate {
		if _, _, err := t.client.Images().Get(image.Fingerprint); err == nil {
			delete(s.fields, "project")
			return nil
		}
		if t.client.Has("image_registries") {
			// Such a server has no registry for itself, but takes an image from another of its projects.
			s.fields["project"] = cmp.Or(holder.Project, "default")
			return nil
		}
	}
	address := holder.Address
	if holder.IsSocket() {
		if len(environment.Addresses) == 0 {
			return fmt.Errorf("the remote %s does not listen on the network, so no server can pull from it; set core.https_address there", target.Remote)
		}
		address = "https://" + environment.Addresses[0]
	}
	s.pullFrom(t.client, address, "lxd", holder.Project)
	s.fields["certificate"] = environment.Certificate
	if !image.Public {
		s.private = holder
	}
	return nil
}
