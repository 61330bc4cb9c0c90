package lxd

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/lxdapi"
)

// identities returns the matching clients that `lxc auth identity create` made. The trust store does not list them.
// An empty name matches any, and so does an empty prefix of the fingerprint.
func (t *task) identities(name, prefix string) ([]api.Identity, error) {
	if !t.client.Has("access_management_tls") {
		return nil, nil
	}
	var all []api.Identity
	if _, err := t.client.Get(lxdapi.WithQuery(lxdapi.IdentityPath(), "recursion", "1"), &all); err != nil {
		return nil, t.failure("listing identities", err)
	}
	return slices.DeleteFunc(all, func(identity api.Identity) bool {
		isClient := identity.Type == api.IdentityTypeCertificateClient || identity.Type == api.IdentityTypeCertificateClientPending
		return !isClient || name != "" && identity.Name != name || !strings.HasPrefix(identity.Identifier, prefix)
	}), nil
}

// planIdentities revokes or keeps the identities, and returns the fingerprints of those that are trusted now.
func (c *trustChange) planIdentities(identities []api.Identity, present bool) (fingerprints []string, err error) {
	for _, identity := range identities {
		// A pending identity is a token that has not been spent.
		pending := identity.Type == api.IdentityTypeCertificateClientPending
		label, action := identity.Identifier, "revoke"
		if pending {
			label, action = "token "+identity.Identifier, "revoke_token"
		} else {
			fingerprints = append(fingerprints, identity.Identifier)
		}
		c.before[label] = map[string]any{"groups": identity.Groups}
		if !present {
			c.add(action, func() error { return c.client.Do(http.MethodDelete, lxdapi.IdentityPath(identity.Identifier), nil, "") })
			continue
		}
		if !pending && (c.Args.Has("projects") || c.Args.Has("restricted") || identity.Name != c.name) {
			return nil, fmt.Errorf("the client is the identity tls/%s, whose name and access lxd_trust cannot change; "+
				"use `lxc auth` for that, or revoke it first", identity.Name)
		}
		c.after[label] = c.before[label]
	}
	return fingerprints, nil
}
