package lxd

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

// trustPlan is one look at the trust store, and the steps that follow from it.
type trustPlan struct {
	*task
	options *trustOptions
	change  converge.Change
	// certificate is the one that the task gives, if any. prefix is its fingerprint, or as much of one as the task gives.
	certificate *x509.Certificate
	prefix      string
	// before and after are the two sides of the diff. They hold the access of each client and token.
	before, after map[string]any
	// trusted holds the fingerprints of the matching clients.
	trusted []string
	token   string
}

func (p *trustPlan) plan() (err error) {
	o := p.options
	p.change.Diffs = []converge.Diff{{Before: p.before, After: p.after}}
	access := o.applyTo(lxd.Access{})
	if o.State == present && access.Restricted {
		if err := p.client.Require("certificate_project", "a restricted client"); err != nil {
			return err
		}
	}
	if o.Fingerprint != nil {
		p.prefix = *o.Fingerprint
	} else if o.Certificate != nil {
		if p.certificate, err = lxd.ReadCertificate(p.Host.ExpandPath(*o.Certificate)); err != nil {
			return err
		}
		p.prefix = lxd.Fingerprint(p.certificate)
	}
	if err := p.planClients(); err != nil {
		return err
	}
	if err := p.planIdentities(); err != nil {
		return err
	}
	if p.prefix == "" {
		if err := p.planTokens(); err != nil {
			return err
		}
	}
	request := api.CertificatesPost{Name: p.name, Type: api.CertificateTypeClient, Restricted: access.Restricted, Projects: access.Projects}
	switch {
	case p.needsToken():
		p.after["new token"] = access
		if p.Check {
			p.token = p.client.StandInToken(p.name)
		}
		p.add(&p.change, "issue_token", func() (err error) {
			p.token, err = p.client.IssueToken(request)
			return err
		})
		return p.client.Require("certificate_token", "a token")
	case o.State == present && p.certificate != nil && len(p.trusted) == 0:
		p.after[p.prefix] = access
		request.Certificate = base64.StdEncoding.EncodeToString(p.certificate.Raw)
		p.add(&p.change, "trust", func() error { return p.client.Certificates().Create(request) })
	}
	return nil
}

// matches reports whether the task is about this client. A certificate identifies a client whatever its name is.
func (p *trustPlan) matches(name, fingerprint string) bool {
	return strings.HasPrefix(fingerprint, p.prefix) && (p.certificate != nil || p.name == "" || p.name == name)
}

// needsToken reports whether the result must hold a token, and has none yet.
func (p *trustPlan) needsToken() bool {
	return p.options.State == present && p.certificate == nil && p.token == "" && (len(p.trusted) == 0 || p.options.Force)
}

func (p *trustPlan) planClients() error {
	store := p.client.Certificates()
	clients, err := store.List()
	for _, client := range clients {
		if client.Type != api.CertificateTypeClient || !p.matches(client.Name, client.Fingerprint) {
			continue
		}
		current := lxd.Access{Restricted: client.Restricted, Projects: client.Projects}
		p.trusted, p.before[client.Fingerprint] = append(p.trusted, client.Fingerprint), current
		if p.options.State == absent {
			p.add(&p.change, "revoke", func() error { return store.Delete(client.Fingerprint) })
			continue
		}
		wanted := current
		if p.options.setsAccess() {
			wanted = p.options.applyTo(current)
		}
		p.after[client.Fingerprint] = wanted
		if sameAccess(wanted, current) && client.Name == p.name {
			continue
		}
		p.add(&p.change, "update", func() error {
			// A list has no ETags, so the client is read again.
			stored, etag, err := store.Get(client.Fingerprint)
			if err != nil {
				return err
			}
			stored.Name, stored.Restricted, stored.Projects = p.name, wanted.Restricted, wanted.Projects
			return store.Update(client.Fingerprint, stored.Writable(), etag)
		})
	}
	return p.failure("reading the trust store", err)
}

// planIdentities keeps or revokes the clients that `lxc auth identity create` made.
func (p *trustPlan) planIdentities() error {
	if !p.client.Has("access_management_tls") {
		return nil
	}
	identities, err := p.client.Identities().List()
	for _, identity := range identities {
		// A pending identity is a token that has not been used.
		pending := identity.Type == api.IdentityTypeCertificateClientPending
		if (!pending && identity.Type != api.IdentityTypeCertificateClient) || !p.matches(identity.Name, identity.Identifier) {
			continue
		}
		label, action := identity.Identifier, "revoke"
		if pending {
			label, action = "token "+identity.Identifier, "revoke_token"
		} else {
			p.trusted = append(p.trusted, identity.Identifier)
		}
		p.before[label] = map[string]any{"groups": identity.Groups}
		switch {
		case p.options.State == absent:
			p.add(&p.change, action, func() error { return p.client.Identities().Delete(identity.Identifier) })
		case !pending && (p.options.setsAccess() || identity.Name != p.name):
			return fmt.Errorf("the client is the identity tls/%s, whose name and access lxd_trust cannot change; "+
				"use `lxc auth` for that, or revoke it first", identity.Name)
		default:
			p.after[label] = p.before[label]
		}
	}
	return p.failure("listing identities", err)
}

// planTokens revokes the unused tokens that give other access than the task wants. Of the rest, one is returned if that is needed.
func (p *trustPlan) planTokens() error {
	tokens, err := p.client.Tokens(p.name)
	for _, token := range tokens {
		label := "token " + token.ID
		p.before[label] = token.Access
		if p.options.State == absent || !sameAccess(token.Access, p.options.applyTo(token.Access)) {
			p.add(&p.change, "revoke_token", func() error { return p.client.RevokeToken(token.ID) })
			continue
		}
		p.after[label] = token.Access
		if p.needsToken() {
			p.token = token.Text
		}
	}
	return p.failure("listing tokens", err)
}
