package lxd

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared"

	"gopack/internal/engine/lxd"
)

// observeServer decides which certificate to pin, and whether the client has to enrol.
func (p *remotePlan) observeServer() error {
	if p.endpoint().IsSocket() {
		if p.options.hasCredential() || p.options.Fingerprint != "" {
			return errors.New("a unix: remote takes no token, password or fingerprint")
		}
		p.unpin = true
	} else if err := p.observeCertificate(); err != nil {
		return err
	}
	if p.wanted.Protocol == lxd.SimpleStreams {
		return nil
	}
	client, err := p.connect()
	if err != nil || p.wanted.Public {
		return err
	}
	if client.Trusted() {
		return p.chooseProject(client)
	}
	if err := p.wanted.RequireTLS(p.options.Name); err != nil {
		return err
	}
	if !p.options.hasCredential() {
		return fmt.Errorf("LXD at %s does not trust this client: give token or password, or public: true for its public images", client.Address)
	}
	p.enrol = true
	return nil
}

func (p *remotePlan) endpoint() lxd.Endpoint {
	endpoint := lxd.Endpoint{Address: p.wanted.Addresses()[0], ConfigDir: p.config.Dir, Engine: p.options.Engine}
	if p.pin != nil {
		endpoint.Pins = []*x509.Certificate{p.pin}
	}
	return endpoint
}

// connect presents the client's certificate, if there is one yet.
func (p *remotePlan) connect() (client *lxd.Client, err error) {
	endpoint := p.endpoint()
	if !endpoint.IsSocket() && !p.wanted.Public {
		if p.identity, err = lxd.LoadIdentity(p.config.IdentityPaths(p.options.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		endpoint.Identity = p.identity
	}
	return endpoint.Connect(p.Host)
}

func (p *remotePlan) observeCertificate() error {
	expected, addresses, err := p.expectedCertificate()
	if err != nil {
		return err
	}
	if p.old != nil {
		// A fingerprint or token also replaces a pin that can no longer be read.
		if p.oldPin, err = p.config.Pin(p.options.Name); err != nil && expected == "" {
			return fmt.Errorf("%w; give fingerprint or token to pin the server again", err)
		}
	}
	if expected != "" {
		return p.findCertificate(expected, addresses)
	}
	accept := p.options.AcceptCertificate
	if p.wanted.Protocol == lxd.SimpleStreams && p.oldPin == nil && !accept {
		p.unpin = true
		return nil
	}
	chain, err := p.endpoint().Chain(p.Host.Context)
	if err != nil {
		return err
	}
	presented := chain[0]
	switch {
	case presented.Equal(p.oldPin):
		p.pin = presented
	case p.oldPin != nil && p.old.Addr == p.wanted.Addr:
		return lxd.CertificateChanged(p.wanted.Addr, p.oldPin, presented)
	case p.endpoint().VerifyByAuthority(chain) == nil:
		// As in lxc, there is no pin, so that the authority can renew the certificate.
		p.unpin = true
	case accept:
		p.pin = presented
	default:
		return fmt.Errorf("nothing vouches for %s, whose certificate has the fingerprint %s. Compare that with `lxc info` "+
			"on the server, then give it as fingerprint; or give token, or accept_certificate: true", p.wanted.Addr, lxd.Fingerprint(presented))
	}
	return nil
}

// expectedCertificate returns the fingerprint that the task expects, if any, and the addresses at which to look for it.
func (p *remotePlan) expectedCertificate() (fingerprint string, addresses []string, err error) {
	if p.wanted.Addr != "" {
		addresses = p.wanted.Addresses()
	}
	if p.options.Fingerprint != "" {
		if fingerprint, err = lxd.ParseFingerprint(p.options.Fingerprint, 64); err != nil {
			return "", nil, err
		}
	}
	if p.options.Token == "" {
		return fingerprint, addresses, nil
	}
	token, err := shared.CertificateTokenDecode(p.options.Token)
	if err != nil {
		return "", nil, errors.New("token is not an LXD trust token: give the whole of what lxd_trust or `lxc config trust add` returned")
	}
	p.Hide(token.Secret)
	if fingerprint != "" && fingerprint != token.Fingerprint {
		return "", nil, fmt.Errorf("fingerprint is %s, but the token is from a server with %s", fingerprint, token.Fingerprint)
	}
	for _, listed := range token.Addresses {
		if address, err := lxd.ParseAddress(listed); err == nil && p.options.URL == "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return "", nil, errors.New("the token holds no usable address: give url")
	}
	return token.Fingerprint, addresses, nil
}

// findCertificate takes the first address at which the server has the expected certificate.
func (p *remotePlan) findCertificate(expected string, addresses []string) error {
	address, pin, err := lxd.FindCertificate(p.Host.Context, expected, addresses)
	if p.pin = pin; err == nil && !p.wanted.HasAddress(address) {
		p.wanted.Addr = address
	}
	return err
}

// chooseProject checks the project that the task names, or picks one for a client that may not use `default`.
func (p *remotePlan) chooseProject(client *lxd.Client) error {
	asked := p.options.Project
	if asked == "" && p.old != nil {
		return nil
	}
	projects, err := client.Projects().List()
	if err != nil {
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
		p.wanted.Project = names[0]
	}
	return nil
}
