package lxd

import (
	"fmt"
	"maps"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Server is lxd_server.
var Server = &module.Module{
	Name:    "lxd_server",
	Group:   "lxd",
	Summary: "Initialise and configure an LXD or Incus server",
	Description: []string{
		"Holds the server's own settings, and applies a preseed as `lxd init --preseed` and `incus admin init --preseed` do. " +
			"What a preseed names is created or updated, and nothing is removed.",
		"If one part fails, the parts before it are taken back. If the run is killed, the next one goes on from there.",
	},
	Options: withServerOptions(
		mergedConfigOption("These are laid over the preseed's `config`."),
		option.Option{Name: "preseed", Type: option.Raw,
			Doc: "A preseed, as a mapping or as YAML text. It may hold `config`, `storage_pools`, `networks`, `projects`, `storage_volumes`, " +
				"`profiles`, `certificates`, `cluster` and `cluster_groups`. `cluster` applies only to a server that is in no cluster yet."},
		option.Option{Name: "update_secrets", Type: option.Bool, Default: false,
			Doc: "Set the keys whose values the server hides, such as `core.trust_password`, on every run. Without this, they are set only while they are unset."},
		option.Option{Name: "project", Doc: "The project of the preseed's networks, volumes and profiles that name none. Defaults to the remote's, or else `default`."},
		targetOption("The cluster member whose own settings `config` holds."),
	),
	Rules: []option.Rule{option.OneOf("config", "preseed"), option.Exclusive("preseed", "target")},
	Examples: `- name: Initialise a server
  gopack.core.lxd_server:
    preseed:
      storage_pools:
        - {name: default, driver: dir}
      networks:
        - name: bridge0
          config: {ipv4.address: auto, ipv6.address: none}
      profiles:
        - name: default
          devices:
            root: {type: disk, path: /, pool: default}
            eth0: {type: nic, name: eth0, network: bridge0}

- name: Listen on the network
  gopack.core.lxd_server:
    config:
      core.https_address: ":8443"
`,
	Returns: []module.Return{
		{Name: "actions", Type: option.List, Doc: "What was done, as in `update server` and `create network bridge0`."},
		logsReturn,
	},
	Logic: module.Converges(convergeServer),
}

type serverSettingsOptions struct {
	serverOptions
	Config          *value.Dict
	Preseed         any
	UpdateSecrets   bool
	Project, Target string
}

func convergeServer(call *module.Call, o *serverSettingsOptions) error {
	config, err := readSettings("config", o.Config)
	if err != nil {
		return err
	}
	hideSecrets(call, config)
	seed, err := readPreseed(o.Preseed)
	if err != nil {
		return err
	}
	maps.Copy(seed.Config, config)
	seed.hideSecrets(call)
	t := &preseedTask{task: &task{Call: call, kind: "server", project: o.Project, target: o.Target}, seed: seed, updateSecrets: o.UpdateSecrets}
	t.undoers = []converge.AnyUndoer{t.undoer()}
	return t.run(&o.serverOptions, t.plan)
}

// hidden stands for a value that the server does not show. LXD 5.0 reports such a key as true, and keeps it if it is sent back so.
const hidden = "\x00hidden"

// readServerConfig returns the server's settings and their ETag.
func (t *task) readServerConfig() (settings, string, error) {
	server, etag, err := t.client.Server(t.target)
	stored, _ := server["config"].(map[string]any)
	config := settings{}
	for key, item := range stored {
		if text, isText := item.(string); isText {
			config[key] = text
		} else if item == true {
			config[key] = hidden
		}
	}
	return config, etag, t.failure("reading", err)
}

func (t *task) writeServerConfig(config settings, etag string) error {
	request := map[string]any{}
	for key, text := range config {
		if request[key] = text; text == hidden {
			request[key] = true
		}
	}
	return t.client.UpdateServer(t.target, request, etag)
}

// wantedServerConfig lays the task's settings over the server's.
func (t *preseedTask) wantedServerConfig(old settings) (settings, error) {
	given := maps.Clone(t.seed.Config)
	// `lxd init --dump` writes true in place of the password.
	if given["core.trust_password"] == "true" {
		delete(given, "core.trust_password")
		if old["core.trust_password"] == "" {
			t.Warn("core.trust_password is true, which is how a dump hides the password, so none was set.")
		}
	}
	maps.DeleteFunc(given, func(key, text string) bool { return old[key] == hidden && text != "" && !t.updateSecrets })
	wanted := overlay(old, given)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(wanted)), func(key string) bool { return old[key] == "" }) {
		return wanted, nil
	}
	// The server does not store a value that is the default.
	defaults, err := t.client.ServerDefaults()
	return only(wanted, func(key string) bool { return old[key] != "" || wanted[key] != defaults[key] }), t.failure("reading the defaults", err)
}

func (t *preseedTask) planServerConfig() (*part, error) {
	old, etag, err := t.readServerConfig()
	if err != nil {
		return nil, err
	}
	wanted, err := t.wantedServerConfig(old)
	if err != nil || maps.Equal(old, wanted) {
		return nil, err
	}
	var now settings
	p := &part{action: "update server", diff: converge.Diff{Before: describeServer(old), After: describeServer(wanted)}}
	p.do = func() (err error) {
		if err = t.writeServerConfig(wanted, etag); lxd.IsRefusal(err) {
			// LXD 5.0 keeps a setting that it could not put into effect, such as an address that is in use.
			if undoErr := t.takeBackServerConfig(old, wanted); undoErr != nil {
				err = converge.LeftChanged(fmt.Errorf("%w; the former settings could not be put back: %v", err, undoErr))
			}
		}
		if err != nil {
			return t.failure("update", err)
		}
		if now, _, err = t.readServerConfig(); err != nil {
			// The change may have moved the address that we are connected to. It has been made all the same.
			now = wanted
		}
		// The server may store a value in other words, or not at all.
		if maps.Equal(now, old) && !t.updateSecrets {
			return converge.ErrUnchanged
		}
		return nil
	}
	p.undo = func() error {
		err := t.takeBackServerConfig(old, now)
		for key, text := range old {
			if text == hidden && wanted[key] != hidden && err == nil {
				err = fmt.Errorf("the server does not show the former value of %s", key)
			}
		}
		return err
	}
	return p, nil
}

func (t *task) takeBackServerConfig(before, after settings) error {
	present, etag, err := t.readServerConfig()
	former := takeBack(present, before, after, sameText)
	if err != nil || maps.Equal(former, present) {
		return err
	}
	return t.writeServerConfig(former, etag)
}

func describeServer(config settings) map[string]any {
	shown := masked(config)
	for key, text := range shown {
		if text == hidden {
			shown[key] = module.Masked
		}
	}
	return map[string]any{"config": shown}
}
