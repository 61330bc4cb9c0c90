package lxd

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"
)

// Certificates returns the server's trust store, by fingerprint.
func (c *Client) Certificates() Collection[api.Certificate] {
	return collection[api.Certificate](c, "certificates")
}

// Identities returns LXD's TLS identities. The trust store does not list those that `lxc auth identity create` made.
func (c *Client) Identities() Collection[api.Identity] {
	return collection[api.Identity](c, "auth/identities/"+api.AuthenticationMethodTLS)
}

// Credential is what a client enrols with: a token, or else the trust password.
type Credential struct{ Token, Password string }

// isForIdentity reports whether the token comes from `lxc auth identity create`, and not from the trust store.
func (c Credential) isForIdentity() bool {
	token, err := shared.CertificateTokenDecode(c.Token)
	return err == nil && token.Type != ""
}

// Enrol makes the server trust our certificate.
func (c *Client) Enrol(credential Credential) error {
	if err := c.sendCredential(credential); err != nil && credential.Token != "" {
		return fmt.Errorf("LXD at %s refused the token: %w; a token works once and may expire, so issue a new one", c.Address, err)
	} else if err != nil {
		return fmt.Errorf("LXD at %s refused the password: %w; check core.trust_password there, or use a token, "+
			"since Incus and LXD 6 have no trust password", c.Address, err)
	}
	// The server may go on treating the open connection as untrusted.
	if web, err := c.server.GetHTTPClient(); err == nil {
		web.Transport.(transport).base.CloseIdleConnections()
	}
	info, _, err := c.server.GetServer()
	if err != nil {
		return err
	}
	c.Info = info
	return c.RequireTrust()
}

func (c *Client) sendCredential(credential Credential) error {
	if credential.isForIdentity() {
		return c.Identities().Create(map[string]string{"trust_token": credential.Token})
	}
	request := map[string]string{"type": api.CertificateTypeClient}
	switch {
	case credential.Token == "":
		request["password"] = credential.Password
	case c.Has("explicit_trust_token"):
		request["trust_token"] = credential.Token
	default:
		// Older LXD reads a token from password, and Incus from trust_token. Each ignores the other field.
		request["trust_token"], request["password"] = credential.Token, credential.Token
	}
	return c.Certificates().Create(request)
}

// Unenrol takes back what Enrol did with the same credential.
func (c *Client) Unenrol(credential Credential) error {
	if credential.isForIdentity() {
		return c.Identities().Delete(Fingerprint(c.Identity.Leaf))
	}
	return c.Certificates().Delete(Fingerprint(c.Identity.Leaf))
}

// Access is what a trusted client may do.
type Access struct {
	Restricted bool     `json:"restricted"`
	Projects   []string `json:"projects"`
}

// Token is a trust token that has not been used yet.
type Token struct {
	ID, Text string
	Access   Access
}

// tokens returns the operations of the default project, which is where the server keeps trust tokens.
func (c *Client) tokens() Collection[api.Operation] {
	return collection[api.Operation](c, "operations")
}

// Tokens returns the tokens for a client of this name that are neither used nor expired.
func (c *Client) Tokens(name string) (tokens []Token, err error) {
	operations, err := running(c.tokens(), api.OperationClassToken)
	for _, operation := range operations {
		// Tokens for images and cluster members are of the same class, and do not convert.
		token, err := operation.ToCertificateAddToken()
		if err != nil || token.ClientName != name || (!token.ExpiresAt.IsZero() && token.ExpiresAt.Before(c.host.Now())) {
			continue
		}
		var access Access
		request, _ := json.Marshal(operation.Metadata["request"])
		if err := json.Unmarshal(request, &access); err != nil {
			return nil, err
		}
		tokens = append(tokens, Token{ID: operation.ID, Text: token.String(), Access: access})
	}
	return tokens, err
}

// IssueToken returns a new token with which one client can enrol.
func (c *Client) IssueToken(request api.CertificatesPost) (string, error) {
	request.Token = true
	operation, err := c.begin(http.MethodPost, c.Certificates().path(), request, "")
	if err != nil {
		return "", err
	}
	if operation == nil {
		return "", errors.New("this LXD is too old for tokens")
	}
	token, err := operation.ToCertificateAddToken()
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

const standInSecret = "stand-in for check mode"

// StandInToken returns what check mode gives in place of a new token. It names the server as a real one would, and enrols nobody.
func (c *Client) StandInToken(name string) string {
	server := c.Info.Environment
	token := api.CertificateAddToken{ClientName: name, Fingerprint: server.CertificateFingerprint, Addresses: server.Addresses, Secret: standInSecret}
	return token.String()
}

// ReadStandIn returns the content of a token from StandInToken, and nil for any other text.
func ReadStandIn(text string) *api.CertificateAddToken {
	var token api.CertificateAddToken
	data, _ := base64.StdEncoding.DecodeString(text)
	if json.Unmarshal(data, &token) != nil || token.Secret != standInSecret {
		return nil
	}
	return &token
}

// RevokeToken makes a token useless.
func (c *Client) RevokeToken(id string) error { return c.tokens().Delete(id) }
