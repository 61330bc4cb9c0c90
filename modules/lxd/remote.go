// Package lxd holds the modules for LXD. They use its REST API, and need no lxc program.
package lxd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Remote is lxd_remote.
var Remote = &module.Module{
	Name:    "lxd_remote",
	Group:   "lxd",
	Summary: "Name an LXD server, pin its certificate and enrol with it",
	Description: []string{
		"Keeps a remote in lxc's own files, so that lxc, the LXD modules and the LXD connection all know the server by one name. " +
			"The client's certificate and key are made if they are missing. Comments and unknown keys in `config.yml` are kept.",
		"A server is trusted on the strength of `token`, `fingerprint`, `accept_certificate` or a certificate authority. " +
			"After that its certificate must stay the same, until a new `fingerprint` or `token` says otherwise.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The remote's name, as in `NAME:instance`."},
		{Name: "url", Doc: "The server's address: `host`, `host:port`, an IPv6 address, `https://host:port` or `unix:PATH`. " +
			"The port defaults to 8443. Needed for a new remote, unless `token` is given."},
		{Name: "password", Secret: true, Doc: "The server's trust password. Used only while the server does not trust this client."},
		{Name: "token", Secret: true, Doc: "A token from `gopack.core.lxd_trust` or `lxc config trust add`. " +
			"It carries the server's addresses and fingerprint, and is spent only if the server does not trust this client."},
		{Name: "accept_certificate", Type: option.Bool, Default: false,
			Doc: "Pin whatever certificate the server presents, if none is pinned for this remote and address yet."},
		{Name: "fingerprint", Doc: "The SHA-256 fingerprint that the server's certificate must have, in full. Colons and case do not matter."},
		{Name: "protocol", Choices: []string{"lxd", lxdapi.SimpleStreams},
			Doc: "What the server speaks. A new remote defaults to `lxd`. A `simplestreams` remote is always public."},
		{Name: "public", Type: option.Bool, Doc: "The remote only serves public images, so the client is not enrolled. A new remote defaults to `false`."},
		{Name: "project", Doc: "The project that the remote works in. It must exist. " +
			"A new remote defaults to `default`, or to the only project that the client may see."},
		{Name: "default", Type: option.Bool, Doc: "Whether this is lxc's default remote. `false` hands that place back to `local`. Unset, it is left alone."},
		configDirOption,
		{Name: "state", Default: "present", Choices: []string{"present", "absent"},
			Doc: "`absent` forgets the remote and its pinned certificate. The server goes on trusting the client: see `gopack.core.lxd_trust`."},
	},
	Rules: []option.Rule{oneCredential},
	Examples: `- name: Add a server with a token
  gopack.core.lxd_remote:
    name: hostb
    token: "{{ lxd_token }}"

- name: Add a server with its trust password and known fingerprint
  gopack.core.lxd_remote:
    name: hostb
    url: hostb.example.com
    password: "{{ lxd_password }}"
    fingerprint: "{{ lxd_fingerprint }}"

- name: Add an image server
  gopack.core.lxd_remote:
    name: mirror
    url: https://images.example.com/lxd
    protocol: simplestreams
`,
	Returns: []module.Return{
		{Name: "url", Type: option.Str, When: "state is present", Doc: "The address as it is stored."},
		{Name: "fingerprint", Type: option.Str, When: "a certificate is pinned", Doc: "The fingerprint of the server's certificate."},
		{Name: "client_fingerprint", Type: option.Str, When: "the remote uses a client certificate that exists", Doc: "The fingerprint of the client's certificate."},
		{Name: "config_dir", Type: option.Path, Doc: "The folder that holds lxc's files."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `enrol`, `pin`, `unpin`, `add`, `update`, `remove` and `set_default`."},
	},
	Plan: planRemote,
}

var configDirOption = option.Option{Name: "config_dir", Type: option.Path,
	Doc: "The folder of lxc's files. Defaults to `$LXD_CONF`, else `~/snap/lxd/common/config` where lxc is the snap, else `~/.config/lxc`."}

// remoteChange is how one remote differs from what the task wants.
type remoteChange struct {
	call   *module.Call
	config *lxdapi.Config
	name   string
	// old and wanted are nil for a remote that is absent, and the pins for one that has none.
	old, wanted   *lxdapi.Remote
	oldPin, pin   *x509.Certificate
	defaultRemote string
	enrol, unpin  bool
}

func planRemote(call *module.Call) (*module.Plan, error) {
	change, err := observeRemote(call)
	if err != nil {
		return nil, err
	}
	plan := &module.Plan{Apply: func() error {
		safefile.RemoveAbandoned(configLockPath(change.config.Dir)) // A run may have been killed at its very end.
		return nil
	}}
	change.report(plan)
	if plan.Changed {
		plan.Apply = func() error {
			return withConfigLock(change.config.Dir, func() error {
				// Another fork may have made the client's certificate, or this very remote, meanwhile.
				change, err := observeRemote(call)
				if err != nil {
					return err
				}
				if err := change.apply(); err != nil {
					call.Result["actions"] = []string{}
					return err
				}
				change.report(plan)
				return nil
			})
		}
	}
	return plan, nil
}

func observeRemote(call *module.Call) (*remoteChange, error) {
	name := call.Args.String("name")
	config, err := lxdapi.LoadConfig(call.Args.String("config_dir"))
	if err != nil {
		return nil, err
	}
	c := &remoteChange{call: call, config: config, name: name, defaultRemote: config.Default}
	if old, exists := config.Remotes[name]; exists {
		c.old = &old
	}
	present := call.Args.String("state") == "present"
	if name == "" || strings.ContainsAny(name, ":/") || strings.ContainsFunc(name, unicode.IsControl) {
		if !present && c.old == nil {
			return c, nil
		}
		return nil, fmt.Errorf("%q cannot name a remote: a name is not empty, and has no colon, slash or control character", name)
	}
	if present && call.Args.Bool("default") {
		c.defaultRemote = name
	} else if config.Default == name && (!present || call.Args.Has("default")) {
		c.defaultRemote = lxdapi.Local
	}
	if present {
		if c.wanted, err = wantedRemote(call.Args, c.old); err != nil {
			return nil, err
		}
	}
	if c.old != nil && (c.old.Builtin || c.old.Global) && c.entryDiffers() {
		origin := "is built into lxc"
		if !c.old.Builtin {
			origin = "comes from the machine-wide lxc configuration"
		}
		return nil, fmt.Errorf("the remote %q %s and cannot be changed or removed; use another name", name, origin)
	}
	if !present {
		c.unpin = fileattr.Taken(config.PinPath(name))
	} else if c.wanted.Public && call.Args.Bool("default") {
		return nil, fmt.Errorf("the remote %q only serves images, so it cannot be the default", name)
	} else if !c.wanted.Builtin {
		if err := c.observeServer(); err != nil {
			return nil, err
		}
	}
	if c.settingsDiffer() {
		_, err = config.Edited(name, c.wanted, c.defaultRemote)
	}
	return c, err
}

// wantedRemote lays the task over the stored entry. The address stays empty where a token has to supply it.
func wantedRemote(args option.Args, old *lxdapi.Remote) (*lxdapi.Remote, error) {
	wanted := lxdapi.Remote{Protocol: "lxd"}
	if old != nil {
		wanted = *old
	}
	if protocol := args.String("protocol"); protocol != "" && protocol != cmp.Or(wanted.Protocol, "lxd") {
		wanted.Protocol, wanted.Public = protocol, protocol == lxdapi.SimpleStreams
	}
	if args.Has("public") {
		wanted.Public = args.Bool("public")
	}
	if project := args.String("project"); project != "" && project != cmp.Or(wanted.Project, "default") {
		wanted.Project = project
	}
	if filled(args, "url") {
		address, err := remoteAddress(args.String("url"), wanted.Protocol)
		if err != nil {
			return nil, err
		}
		if !lxdapi.SameAddress(address, wanted.Addr) {
			wanted.Addr = address
		}
	}
	switch {
	case wanted.Addr == "" && !filled(args, "token"):
		return nil, errors.New("a new remote needs url or token")
	case wanted.Protocol == lxdapi.SimpleStreams && args.Has("public") && !wanted.Public:
		return nil, errors.New("a simplestreams remote is always public: leave public out")
	case (wanted.Public || wanted.Protocol == lxdapi.SimpleStreams) && (filled(args, "token") || filled(args, "password")):
		return nil, errors.New("a public remote takes no token or password")
	}
	if old == nil && !wanted.Public {
		wanted.AuthType = "tls"
	}
	return &wanted, nil
}

func remoteAddress(url, protocol string) (string, error) {
	if protocol != lxdapi.SimpleStreams {
		return lxdapi.ParseAddress(url)
	}
	if rest, secure := strings.CutPrefix(url, "https://"); !secure || rest == "" || strings.ContainsFunc(rest, unicode.IsSpace) {
		return "", fmt.Errorf("the url of a simplestreams remote must be an https:// address, not %q", url)
	}
	return url, nil
}

func (c *remoteChange) entryDiffers() bool {
	return (c.old == nil) != (c.wanted == nil) || (c.old != nil && *c.old != *c.wanted)
}

func (c *remoteChange) settingsDiffer() bool {
	return c.entryDiffers() || c.defaultRemote != c.config.Default
}

func (c *remoteChange) repins() bool { return c.pin != nil && !c.pin.Equal(c.oldPin) }

func (c *remoteChange) report(plan *module.Plan) {
	actions := []string{}
	for _, action := range []struct {
		name string
		due  bool
	}{
		{"enrol", c.enrol},
		{"pin", c.repins()},
		{"unpin", c.unpin},
		{"add", c.old == nil && c.wanted != nil},
		{"update", c.old != nil && c.wanted != nil && c.entryDiffers()},
		{"remove", c.old != nil && c.wanted == nil},
		{"set_default", c.defaultRemote != c.config.Default},
	} {
		if action.due {
			actions = append(actions, action.name)
		}
	}
	result := c.call.Result
	result["actions"], result["config_dir"] = actions, c.config.Dir
	if c.wanted != nil {
		result["url"] = c.wanted.Addr
	}
	if c.pin != nil {
		result["fingerprint"] = lxdapi.Fingerprint(c.pin)
	}
	before := describeRemote(c.old, c.oldPin, c.config.Default == c.name)
	after := describeRemote(c.wanted, c.pin, c.defaultRemote == c.name)
	if c.enrol {
		before["enrolled"], after["enrolled"] = false, true
	}
	plan.Changed, plan.Diffs = len(actions) > 0, []module.Diff{{Before: before, After: after}}
}

func describeRemote(remote *lxdapi.Remote, pin *x509.Certificate, isDefault bool) map[string]any {
	if remote == nil {
		return map[string]any{"state": "absent"}
	}
	shown := map[string]any{
		"state": "present", "url": remote.Addr, "protocol": cmp.Or(remote.Protocol, "lxd"),
		"public": remote.Public, "project": cmp.Or(remote.Project, "default"), "default": isDefault,
	}
	if pin != nil {
		shown["fingerprint"] = lxdapi.Fingerprint(pin)
	}
	return shown
}

// filled takes empty text for unset, since that is what a template makes of a token that was not needed.
func filled(args option.Args, name string) bool { return args.String(name) != "" }

func oneCredential(args option.Args) error {
	if filled(args, "password") && filled(args, "token") {
		return errors.New("parameters are mutually exclusive: password|token")
	}
	return nil
}
