package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"go.yaml.in/yaml/v3"
)

// firstSettings starts a new file. lxc 5.0 knows `images` only while there is no file, or the file lists it.
func firstSettings(engine Engine) string {
	return `default-remote: local
remotes:
  images:
    addr: ` + engine.ImagesAddress() + `
    protocol: simplestreams
    public: true
  local:
    addr: unix://
    public: false
aliases: {}
`
}

// Edited returns the text of config.yml with one remote and the default remote set. A nil remote is removed.
func (c *Config) Edited(name string, remote *Remote, defaultRemote string) ([]byte, error) {
	text := c.text
	if text == nil {
		text = []byte(firstSettings(c.Engine))
	}
	edited, err := edit(text, name, remote, defaultRemote)
	if err != nil {
		return nil, fmt.Errorf("cannot edit the remote %q in %s: %w", name, c.Path(), err)
	}
	return edited, nil
}

func edit(text []byte, name string, remote *Remote, defaultRemote string) ([]byte, error) {
	d, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	var want, got settings
	if err := d.root().Decode(&want); err != nil {
		return nil, err
	}
	if cmp.Or(want.Default, Local) != defaultRemote || want.Default == "" {
		setScalar(entry(d.root(), "default-remote"), defaultRemote)
	}
	switch {
	case remote == nil:
		removeKey(section(d.root(), "remotes"), name)
		delete(want.Remotes, name)
	case !remote.Builtin && !remote.Global:
		setRemote(section(section(d.root(), "remotes"), name), want.Remotes[name], *remote)
		if want.Remotes == nil {
			want.Remotes = map[string]Remote{}
		}
		want.Remotes[name] = *remote
	}
	edited, err := d.render()
	if err != nil {
		return nil, err
	}
	// Through an anchor, an edit in one place can show in another.
	if yaml.Unmarshal(edited, &got) != nil || got.Default != defaultRemote || !maps.Equal(got.Remotes, want.Remotes) {
		return nil, errors.New("it shares values with other entries through YAML anchors; write those out in full")
	}
	return edited, nil
}

func setRemote(node *yaml.Node, old, remote Remote) {
	for _, field := range []struct{ key, old, text string }{
		{"addr", old.Addr, remote.Addr},
		{"auth_type", old.AuthType, remote.AuthType},
		{"project", old.Project, remote.Project},
		{"protocol", old.Protocol, remote.Protocol},
	} {
		if field.text != field.old {
			setScalar(entry(node, field.key), field.text)
		}
	}
	if remote.Public != old.Public || old.Addr == "" {
		setScalar(entry(node, "public"), remote.Public)
	}
}
