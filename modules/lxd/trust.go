package lxd

import (
	"errors"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Trust is lxd_trust.
var Trust = &module.Module{
	Name:    "lxd_trust",
	Group:   "lxd",
	Summary: "Issue trust tokens for an LXD or Incus server, and revoke its clients",
	Description: []string{
		"Sees to it that a named client is trusted, or can become so: it returns a token for `gopack.core.lxd_remote`, " +
			"unless the client is trusted already. A token that is still unspent is returned again, with no change.",
		"Whoever holds the token can enrol, so give the task `no_log: true`.",
	},
	Options: withServerOptions(
		option.Option{Name: "name", Doc: "The client's name in the server's trust store, as `NAME` or `REMOTE:NAME`."},
		option.Option{Name: "state", Default: present, Choices: []string{present, absent},
			Doc: "`absent` revokes every client of that name, and its unspent tokens. That includes those made by `lxc auth identity create`."},
		option.Option{Name: "fingerprint", Doc: "With `state: absent`, revoke only the certificate whose fingerprint begins with these 12 or more digits."},
		option.Option{Name: "certificate", Doc: "The client's certificate, as a path or as PEM text. It is trusted, or revoked, directly and with no token."},
		option.Option{Name: "projects", Type: option.List, Elements: option.Str, Doc: "Confine the client to these projects. Implies `restricted`."},
		option.Option{Name: "restricted", Type: option.Bool,
			Doc: "Whether the client is confined to `projects`. With neither option, a new client has full access and a known one keeps what it has."},
		option.Option{Name: "force", Type: option.Bool, Default: false,
			Doc: "Return a token although a client of that name is trusted, for a controller that has lost its key."},
	),
	Rules: []option.Rule{
		option.OneOf("name", "fingerprint", "certificate"), option.NeedsIf("state", "present", "name"),
		option.Exclusive("fingerprint", "certificate"), option.Exclusive("force", "certificate"),
	},
	Examples: `- name: Issue a token on the server
  gopack.core.lxd_trust:
    name: controller
  register: trust
  no_log: true

- name: Spend it on the controller
  gopack.core.lxd_remote:
    name: hostb
    token: "{{ trust.token }}"
  delegate_to: localhost

- name: Revoke a client
  gopack.core.lxd_trust:
    name: hostb:old-laptop
    state: absent
`,
	Returns: []module.Return{
		{Name: "token", Type: option.Str, Doc: "The token. It is empty when none is needed. In check mode a new one is a stand-in, which `gopack.core.lxd_remote` takes in check mode only."},
		{Name: "server_fingerprint", Type: option.Str, Doc: "The fingerprint of the server's certificate."},
		{Name: "fingerprints", Type: option.List, Doc: "The fingerprints of the matching clients that were trusted before the task."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `issue_token`, `revoke_token`, `trust`, `update` and `revoke`."},
		logsReturn,
	},
	Logic: module.Converges(convergeTrust),
}

type trustOptions struct {
	serverOptions
	Name                     *string
	State                    string
	Fingerprint, Certificate *string
	Projects                 []string
	Restricted               *bool
	Force                    bool
}

// Validate refuses options that contradict each other.
func (o *trustOptions) Validate() (err error) {
	switch {
	case o.State == present && o.Fingerprint != nil:
		return errors.New("fingerprint selects a client to revoke, and goes with state: absent")
	case o.Restricted != nil && !*o.Restricted && len(o.Projects) > 0:
		return errors.New("projects confines a client, which restricted: false denies; leave one out")
	case o.Fingerprint != nil:
		*o.Fingerprint, err = lxd.ParseFingerprint(*o.Fingerprint, 12)
	}
	return err
}

func (o *trustOptions) setsAccess() bool { return o.Projects != nil || o.Restricted != nil }

// applyTo returns a client's access with the task's options applied to it.
func (o *trustOptions) applyTo(access lxd.Access) lxd.Access {
	if o.Projects != nil {
		access = lxd.Access{Restricted: true, Projects: o.Projects}
	}
	if o.Restricted != nil {
		access.Restricted = *o.Restricted
	}
	if !access.Restricted || access.Projects == nil {
		access.Projects = []string{}
	}
	return access
}

func sameAccess(a, b lxd.Access) bool {
	return a.Restricted == b.Restricted && slices.Equal(slices.Sorted(slices.Values(a.Projects)), slices.Sorted(slices.Values(b.Projects)))
}

func convergeTrust(call *module.Call, o *trustOptions) error {
	t := &task{Call: call, kind: "client", fullName: o.Name}
	var last *trustPlan
	err := t.run(&o.serverOptions, func() (*converge.Change, error) {
		last = &trustPlan{task: t, options: o, before: map[string]any{}, after: map[string]any{}, trusted: []string{}}
		return &last.change, last.plan()
	})
	if last != nil {
		call.Result["token"], call.Result["fingerprints"] = last.token, last.trusted
		call.Result["server_fingerprint"] = t.client.Info.Environment.CertificateFingerprint
	}
	return err
}
