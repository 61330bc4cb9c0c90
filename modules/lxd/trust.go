package lxd

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Trust is lxd_trust.
var Trust = &module.Module{
	Name:    "lxd_trust",
	Group:   "lxd",
	Summary: "Issue trust tokens for an LXD server, and revoke its clients",
	Description: []string{
		"Sees to it that a named client is trusted, or can become so: it returns a token for `gopack.core.lxd_remote`, " +
			"unless the client is trusted already. A token that is still unspent is returned again, with no change.",
		"Whoever holds the token can enrol, so give the task `no_log: true`.",
	},
	Options: withServerOptions(
		option.Option{Name: "name", Doc: "The client's name in the server's trust store, as `NAME` or `REMOTE:NAME`."},
		option.Option{Name: "state", Default: "present", Choices: []string{"present", "absent"},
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
		{Name: "token", Type: option.Str, Doc: "The token. It is empty when none is needed, and for a new one in check mode."},
		{Name: "server_fingerprint", Type: option.Str, Doc: "The fingerprint of the server's certificate."},
		{Name: "fingerprints", Type: option.List, Doc: "The fingerprints of the matching clients that were trusted before the task."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `issue_token`, `revoke_token`, `trust`, `update` and `revoke`."},
		logsReturn,
	},
	Plan: func(call *module.Call) (*module.Plan, error) { return planOnServer(call, "client", "", observeTrust) },
}

// access is what a client may do.
type access struct {
	Restricted bool     `json:"restricted"`
	Projects   []string `json:"projects"`
}

func (a access) equal(b access) bool {
	return a.Restricted == b.Restricted && slices.Equal(slices.Sorted(slices.Values(a.Projects)), slices.Sorted(slices.Values(b.Projects)))
}

func wantedAccess(args option.Args, current access) access {
	if args.Has("projects") {
		current = access{Restricted: true, Projects: args.Strings("projects")}
	}
	if args.Has("restricted") {
		current.Restricted = args.Bool("restricted")
	}
	if !current.Restricted || current.Projects == nil {
		current.Projects = []string{}
	}
	return current
}

// pendingToken is a token that has not been spent.
type pendingToken struct {
	operation, text string
	access          access
}

// trustChange gathers the steps, and what the trust store holds before and after them.
type trustChange struct {
	*task
	change
	before, after map[string]any
}

func observeTrust(t *task) (*change, error) {
	present := t.Args.String("state") == "present"
	if present && t.Args.Has("fingerprint") {
		return nil, errors.New("fingerprint selects a client to revoke, and goes with state: absent")
	}
	if t.Args.Has("restricted") && !t.Args.Bool("restricted") && len(t.Args.List("projects")) > 0 {
		return nil, errors.New("projects confines a client, which restricted: false denies; leave one out")
	}
	if present && wantedAccess(t.Args, access{}).Restricted {
		if err := t.client.Require("certificate_project", "a restricted client"); err != nil {
			return nil, err
		}
	}
	certificate, prefix, err := selectedCertificate(t.Args)
	if err != nil {
		return nil, err
	}
	var clients []api.Certificate
	if _, err := t.client.Get(lxdapi.WithQuery(lxdapi.ServerPath("certificates"), "recursion", "1"), &clients); err != nil {
		return nil, t.failure("reading the trust store", err)
	}
	name := t.name
	if certificate != nil {
		name = "" // The certificate says which client it is, whatever its name.
	}
	clients = slices.DeleteFunc(clients, func(client api.Certificate) bool {
		return client.Type != api.CertificateTypeClient || name != "" && client.Name != name || !strings.HasPrefix(client.Fingerprint, prefix)
	})
	identities, err := t.identities(name, prefix)
	if err != nil {
		return nil, err
	}
	var tokens []pendingToken
	if prefix == "" {
		if tokens, err = t.pendingTokens(); err != nil {
			return nil, err
		}
	}
	c := &trustChange{task: t, before: map[string]any{}, after: map[string]any{}}
	c.diff = module.Diff{Before: c.before, After: c.after}
	t.Result["token"], t.Result["server_fingerprint"] = "", t.client.Info.Environment.CertificateFingerprint
	trusted, err := c.planIdentities(identities, present)
	if err != nil {
		return nil, err
	}
	trusted = append(c.planClients(clients, present), trusted...)
	t.Result["fingerprints"] = trusted
	needsToken := present && certificate == nil && (len(trusted) == 0 || t.Args.Bool("force"))
	if needsToken {
		if err := t.client.Require("certificate_token", "a token"); err != nil {
			return nil, err
		}
	}
	c.planTokens(tokens, needsToken)
	if present && certificate != nil && len(trusted) == 0 {
		request := c.request(wantedAccess(t.Args, access{}))
		request.Certificate = base64.StdEncoding.EncodeToString(certificate.Raw)
		c.after[prefix] = wantedAccess(t.Args, access{})
		c.add("trust", func() error { return t.client.Do(http.MethodPost, lxdapi.ServerPath("certificates"), request, "") })
	}
	return &c.change, nil
}

func selectedCertificate(args option.Args) (certificate *x509.Certificate, prefix string, err error) {
	if args.Has("fingerprint") {
		prefix, err = lxdapi.ParseFingerprint(args.String("fingerprint"), 12)
	} else if args.Has("certificate") {
		if certificate, err = lxdapi.ReadCertificate(thehost.TODO().ExpandPath(args.String("certificate"))); err == nil {
			prefix = lxdapi.Fingerprint(certificate)
		}
	}
	return certificate, prefix, err
}

func (c *trustChange) request(wanted access) api.CertificatesPost {
	return api.CertificatesPost{Name: c.name, Type: api.CertificateTypeClient, Restricted: wanted.Restricted, Projects: wanted.Projects}
}

func (c *trustChange) planClients(clients []api.Certificate, present bool) []string {
	fingerprints := []string{}
	for _, client := range clients {
		fingerprints = append(fingerprints, client.Fingerprint)
		path, current := lxdapi.ServerPath("certificates", client.Fingerprint), access{client.Restricted, client.Projects}
		c.before[client.Fingerprint] = current
		if !present {
			c.add("revoke", func() error { return c.client.Do(http.MethodDelete, path, nil, "") })
			continue
		}
		wanted := current
		if c.Args.Has("projects") || c.Args.Has("restricted") {
			wanted = wantedAccess(c.Args, current)
		}
		c.after[client.Fingerprint] = wanted
		if wanted.equal(current) && client.Name == c.name {
			continue
		}
		c.add("update", func() error {
			etag, err := c.client.Get(path, &client)
			if err != nil {
				return err
			}
			client.Name, client.Restricted, client.Projects = c.name, wanted.Restricted, wanted.Projects
			return c.client.Do(http.MethodPut, path, client.Writable(), etag)
		})
	}
	return fingerprints
}

// planTokens leaves one token with the wanted access if one is needed. A trusted client's spare token stays, if it grants no other.
func (c *trustChange) planTokens(tokens []pendingToken, needed bool) {
	for _, token := range tokens {
		label := "token " + token.operation
		c.before[label] = token.access
		if c.Args.String("state") == "absent" || !token.access.equal(wantedAccess(c.Args, token.access)) {
			c.add("revoke_token", func() error {
				return c.client.Do(http.MethodDelete, lxdapi.ServerPath("operations", token.operation), nil, "")
			})
			continue
		}
		c.after[label] = token.access
		if needed {
			c.Result["token"], needed = token.text, false
		}
	}
	if needed {
		wanted := wantedAccess(c.Args, access{})
		c.after["new token"] = wanted
		c.add("issue_token", func() error { return c.issueToken(wanted) })
	}
}

func (c *trustChange) issueToken(wanted access) error {
	request := c.request(wanted)
	request.Token = true
	operation, err := c.client.Begin(http.MethodPost, lxdapi.ServerPath("certificates"), request, "")
	if err != nil {
		return err
	}
	if operation == nil {
		return errors.New("this LXD is too old for tokens")
	}
	token, err := operation.ToCertificateAddToken()
	if err == nil {
		c.Result["token"] = token.String()
	}
	return err
}

func (t *task) pendingTokens() (tokens []pendingToken, err error) {
	operations, err := runningOperations(t.client, lxdapi.ServerPath("operations"), api.OperationClassToken)
	if err != nil {
		return nil, t.failure("listing tokens", err)
	}
	for _, operation := range operations {
		// Tokens for images and cluster members are of the same class, and do not convert.
		token, err := operation.ToCertificateAddToken()
		if err != nil || token.ClientName != t.name || (!token.ExpiresAt.IsZero() && token.ExpiresAt.Before(time.Now())) {
			continue
		}
		pending := pendingToken{operation: operation.ID, text: token.String()}
		request, _ := json.Marshal(operation.Metadata["request"])
		if err := json.Unmarshal(request, &pending.access); err != nil {
			return nil, t.failure("reading a token", err)
		}
		tokens = append(tokens, pending)
	}
	return tokens, nil
}
