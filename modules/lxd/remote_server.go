package lxd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/host/fileattr"
	"gopack/internal/lxdapi"
)

// observeServer decides which certificate to pin, and whether the client has to enrol.
func (c *remoteChange) observeServer() error {
	args := c.call.Args
	if c.endpoint().IsSocket() {
		if filled(args, "token") || filled(args, "password") || filled(args, "fingerprint") {
			return errors.New("a unix: remote takes no token, password or fingerprint")
		}
		c.unpin = fileattr.Taken(c.config.PinPath(c.name))
	} else if err := c.observeCertificate(); err != nil {
		return err
	}
	if c.wanted.Protocol == lxdapi.SimpleStreams {
		return nil
	}
	client, err := c.connect()
	if err != nil || c.wanted.Public {
		return err
	}
	if client.Trusted() {
		return c.settleProject(client)
	}
	if cmp.Or(c.wanted.AuthType, "tls") != "tls" {
		return fmt.Errorf("the remote %q signs in with %s, and gopack only has TLS certificates", c.name, c.wanted.AuthType)
	}
	if !filled(args, "token") && !filled(args, "password") {
		return fmt.Errorf("LXD at %s does not trust this client: give token or password, or public: true for its public images", client.Address)
	}
	c.enrol = true
	return nil
}

func (c *remoteChange) endpoint() lxdapi.Endpoint {
	endpoint := lxdapi.Endpoint{Address: c.wanted.Addr, ConfigDir: c.config.Dir}
	if c.pin != nil {
		endpoint.Pins = []*x509.Certificate{c.pin}
	}
	return endpoint
}

// connect greets the server with the client's certificate, if there is one yet.
func (c *remoteChange) connect() (*lxdapi.Client, error) {
	endpoint := c.endpoint()
	if !endpoint.IsSocket() && !c.wanted.Public {
		var err error
		if endpoint.Identity, err = lxdapi.LoadIdentity(lxdapi.IdentityPaths(c.config.Dir)); err == nil {
			c.call.Result["client_fingerprint"] = lxdapi.Fingerprint(endpoint.Identity.Leaf)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return endpoint.Connect(c.call.Context)
}

func (c *remoteChange) observeCertificate() error {
	expected, addresses, err := c.expectation()
	if err != nil {
		return err
	}
	if c.old != nil {
		// A fingerprint or token also replaces a pin that can no longer be read.
		if c.oldPin, err = c.config.Pin(c.name); err != nil && expected == "" {
			return fmt.Errorf("%w; give fingerprint or token to pin the server again", err)
		}
	}
	if expected != "" {
		return c.findCertificate(expected, addresses)
	}
	accept := c.call.Args.Bool("accept_certificate")
	if c.wanted.Protocol == lxdapi.SimpleStreams && c.oldPin == nil && !accept {
		c.unpin = fileattr.Taken(c.config.PinPath(c.name))
		return nil
	}
	chain, err := c.endpoint().Chain(c.call.Context)
	if err != nil {
		return err
	}
	presented := chain[0]
	switch {
	case presented.Equal(c.oldPin):
		c.pin = presented
	case c.oldPin != nil && c.old.Addr == c.wanted.Addr:
		return &lxdapi.ChangedError{Address: c.wanted.Addr, Pinned: lxdapi.Fingerprint(c.oldPin), Presented: lxdapi.Fingerprint(presented)}
	case lxdapi.VerifyByAuthority(chain, c.endpoint().Host(), c.config.Dir) == nil:
		// As in lxc, there is no pin, so that the authority can renew the certificate.
		c.unpin = fileattr.Taken(c.config.PinPath(c.name))
	case accept:
		c.pin = presented
	default:
		return fmt.Errorf("nothing vouches for %s, whose certificate has the fingerprint %s. Compare that with `lxc info` "+
			"on the server, then give it as fingerprint; or give token, or accept_certificate: true", c.wanted.Addr, lxdapi.Fingerprint(presented))
	}
	return nil
}

// expectation returns the fingerprint that the task vouches for, if any, and the addresses at which to look for it.
func (c *remoteChange) expectation() (fingerprint string, addresses []string, err error) {
	args := c.call.Args
	if c.wanted.Addr != "" {
		addresses = append(addresses, c.wanted.Addr)
	}
	if filled(args, "fingerprint") {
		if fingerprint, err = lxdapi.ParseFingerprint(args.String("fingerprint"), 64); err != nil {
			return "", nil, err
		}
	}
	if !filled(args, "token") {
		return fingerprint, addresses, nil
	}
	token, err := shared.CertificateTokenDecode(c.token())
	if err != nil {
		return "", nil, errors.New("token is not an LXD trust token: give the whole of what lxd_trust or `lxc config trust add` returned")
	}
	c.call.Hide(token.Secret)
	if fingerprint != "" && fingerprint != token.Fingerprint {
		return "", nil, fmt.Errorf("fingerprint is %s, but the token is from a server with %s", fingerprint, token.Fingerprint)
	}
	for _, listed := range token.Addresses {
		if address, err := lxdapi.ParseAddress(listed); err == nil && !filled(args, "url") && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return "", nil, errors.New("the token holds no usable address: give url")
	}
	return token.Fingerprint, addresses, nil
}

// token returns the token without the line of explanation that lxc prints above it.
func (c *remoteChange) token() string {
	text := strings.TrimSpace(c.call.Args.String("token"))
	if _, rest, explained := strings.Cut(text, "token:"); explained {
		text = rest
	}
	text = strings.Join(strings.Fields(text), "")
	c.call.Hide(text)
	return text
}

func (c *remoteChange) findCertificate(expected string, addresses []string) error {
	var failures []error
	for _, address := range addresses {
		chain, err := lxdapi.Endpoint{Address: address}.Chain(c.call.Context)
		if err == nil {
			presented := lxdapi.Fingerprint(chain[0])
			if presented == expected {
				c.wanted.Addr, c.pin = address, chain[0]
				return nil
			}
			err = fmt.Errorf("the certificate of %s has the fingerprint %s, but the task's fingerprint or token expects %s; "+
				"check the address, or give the server's present fingerprint or a new token", address, presented, expected)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// settleProject checks the project that the task names, or picks one for a client that may not use `default`.
func (c *remoteChange) settleProject(client *lxdapi.Client) error {
	asked := c.call.Args.String("project")
	if asked == "" && c.old != nil {
		return nil
	}
	var projects []api.Project
	if _, err := client.Get(lxdapi.WithQuery(lxdapi.ServerPath("projects"), "recursion", "1"), &projects); err != nil {
		return fmt.Errorf("cannot list the projects of %s: %w", client.Address, err)
	}
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	if asked != "" && !slices.Contains(names, asked) {
		return fmt.Errorf("LXD at %s has no project %q that this client may use; it has: %s", client.Address, asked, strings.Join(names, ", "))
	}
	if asked == "" && len(names) == 1 && names[0] != "default" {
		c.wanted.Project = names[0]
	}
	return nil
}
