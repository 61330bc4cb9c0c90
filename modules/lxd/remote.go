package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Remote is lxd_remote.
var Remote = &module.Module{
	Name:    "lxd_remote",
	Group:   "lxd",
	Summary: "Name an LXD or Incus server, pin its certificate and enrol with it",
	Description: []string{
		"Keeps a remote in the files of lxc or incus, so that this program, the modules and the connection all know the server by one name. " +
			"The client's certificate and key are made if they are missing. Comments and unknown keys in `config.yml` are kept.",
		"A server is trusted on the strength of `token`, `fingerprint`, `accept_certificate` or a certificate authority. " +
			"After that its certificate must stay the same, until a new `fingerprint` or `token` says otherwise.",
	},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The remote's name, as in `NAME:instance`."},
		{Name: "url", Doc: "The server's address: `host`, `host:port`, an IPv6 address, `https://host:port` or `unix:PATH`. " +
			"The port defaults to 8443. Needed for a new remote, unless `token` is given."},
		{Name: "password", Secret: true, Doc: "The server's trust password. Used only while the server does not trust this client."},
		{Name: "token", Secret: true, Doc: "A token from `gopack.core.lxd_trust` or `config trust add` of lxc or incus. " +
			"It carries the server's addresses and fingerprint, and is spent only if the server does not trust this client."},
		{Name: "accept_certificate", Type: option.Bool, Default: false,
			Doc: "Pin whatever certificate the server presents, if none is pinned for this remote and address yet."},
		{Name: "fingerprint", Doc: "The SHA-256 fingerprint that the server's certificate must have, in full. Colons and case do not matter."},
		{Name: "protocol", Choices: []string{string(lxd.LXD), string(lxd.Incus), lxd.SimpleStreams},
			Doc: "What the server speaks. `lxd` and `incus` mean the same, and are the default for a new remote. A `simplestreams` remote is always public."},
		{Name: "public", Type: option.Bool, Doc: "The remote only serves public images, so the client is not enrolled. A new remote defaults to `false`."},
		{Name: "project", Doc: "The project that the remote works in. It must exist. " +
			"A new remote defaults to `default`, or to the only project that the client may see."},
		{Name: "default", Type: option.Bool, Doc: "Whether this is the client's default remote. `false` hands that place back to `local`. Unset, it is left alone."},
		engineOption, configDirOption,
		{Name: "state", Default: present, Choices: []string{present, absent},
			Doc: "`absent` forgets the remote and its pinned certificate. The server goes on trusting the client: see `gopack.core.lxd_trust`."},
	},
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
		{Name: "config_dir", Type: option.Path, Doc: "The folder that holds the client's files."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `enrol`, `pin`, `unpin`, `add`, `update`, `remove` and `set_default`."},
	},
	Logic: module.Converges(convergeRemote),
}

// remoteOptions takes empty text for unset, because that is what a template makes of a token that was not needed.
type remoteOptions struct {
	Name, URL, Protocol, Project, ConfigDir, State string
	Password, Token, Fingerprint                   string
	Engine                                         lxd.Engine
	AcceptCertificate                              bool
	Public, Default                                *bool
}

// Validate also removes from the token the line of explanation that lxc prints above it, and any line breaks.
func (o *remoteOptions) Validate() error {
	if o.Password != "" && o.Token != "" {
		return errors.New("parameters are mutually exclusive: password|token")
	}
	if _, rest, explained := strings.Cut(o.Token, "token:"); explained && strings.TrimSpace(rest) != "" {
		o.Token = rest
	}
	o.Token = strings.Join(strings.Fields(o.Token), "")
	return nil
}

func (o *remoteOptions) hasCredential() bool { return o.Token != "" || o.Password != "" }

func convergeRemote(call *module.Call, o *remoteOptions) error {
	call.Hide(o.Token)
	standIn := lxd.ReadStandIn(o.Token)
	if standIn != nil && !call.Check {
		return errors.New("token is the stand-in that lxd_trust returns in check mode: run that task for real too")
	}
	config, err := o.Engine.FindConfig(call.Host, o.ConfigDir, lxd.Knowing(o.Name))
	if err != nil {
		return err
	}
	dir := config.Dir
	p := &remotePlan{Call: call, options: o}
	// The resource is the whole folder, because all remotes share config.yml and the client's key.
	outcome, err := call.Converge(converge.Resource{
		Kind: "lxc's folder", Name: call.Host.Abs(dir), Scope: "lxc folder",
		LockFile: filepath.Join(dir, ".gopack.lock"), LockDirPerm: folderPerm,
		Undoers: []converge.AnyUndoer{p.enrolmentUndoer(), pinUndoer},
		Plan: func() (*converge.Change, error) {
			*p = remotePlan{Call: call, options: o}
			if standIn != nil && len(standIn.Addresses) == 0 {
				call.Warn("The server does not listen on the network yet, so check mode cannot look at it.")
				return &converge.Change{Steps: []converge.Step{{Action: "enrol"}}}, nil
			}
			if err := p.observe(config.Engine, dir); err != nil {
				return nil, err
			}
			return p.change()
		},
	})
	call.Result["actions"], call.Result["config_dir"] = outcome.Actions, dir
	if p.wanted != nil {
		call.Result["url"] = p.wanted.Addresses()[0]
	}
	if p.pin != nil {
		call.Result["fingerprint"] = lxd.Fingerprint(p.pin)
	}
	if p.identity != nil {
		call.Result["client_fingerprint"] = lxd.Fingerprint(p.identity.Leaf)
	}
	return err
}

// applyTo returns the stored entry with the task's options applied to it. The address stays empty if a token has to supply it.
func (o *remoteOptions) applyTo(old *lxd.Remote, engine lxd.Engine) (*lxd.Remote, error) {
	wanted := lxd.Remote{Protocol: string(engine)}
	if old != nil {
		wanted = *old
	}
	if o.Protocol != "" && lxd.SharedProtocol(o.Protocol) != lxd.SharedProtocol(wanted.Protocol) {
		// Each client takes only its own name for the protocol that the two share.
		wanted.Protocol, wanted.Public = string(engine), o.Protocol == lxd.SimpleStreams
		if wanted.Public {
			wanted.Protocol = o.Protocol
		}
	}
	if o.Public != nil {
		wanted.Public = *o.Public
	}
	if o.Project != "" && o.Project != cmp.Or(wanted.Project, "default") {
		wanted.Project = o.Project
	}
	if o.URL != "" {
		address, err := remoteAddress(o.URL, wanted.Protocol)
		if err != nil {
			return nil, err
		}
		if !wanted.HasAddress(address) {
			wanted.Addr = address
		}
	}
	switch {
	case wanted.Addr == "" && o.Token == "":
		return nil, errors.New("a new remote needs url or token")
	case wanted.Protocol == lxd.SimpleStreams && o.Public != nil && !wanted.Public:
		return nil, errors.New("a simplestreams remote is always public: leave public out")
	case wanted.ServesOnlyImages() && o.hasCredential():
		return nil, errors.New("a public remote takes no token or password")
	}
	if old == nil && !wanted.Public {
		wanted.AuthType = "tls"
	}
	return &wanted, nil
}

func remoteAddress(url, protocol string) (string, error) {
	if protocol != lxd.SimpleStreams {
		return lxd.ParseAddress(url)
	}
	if rest, secure := strings.CutPrefix(url, "https://"); !secure || rest == "" || strings.ContainsFunc(rest, unicode.IsSpace) {
		return "", fmt.Errorf("the url of a simplestreams remote must be an https:// address, not %q", url)
	}
	return url, nil
}
