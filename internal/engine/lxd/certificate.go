package lxd

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/canonical/lxd/shared"
)

// Fingerprint returns a certificate's SHA-256 as LXD prints it.
func Fingerprint(certificate *x509.Certificate) string { return shared.CertFingerprint(certificate) }

// ParseFingerprint takes a SHA-256 as LXD or OpenSSL prints it. A prefix is enough if it has at least shortest digits.
func ParseFingerprint(text string, shortest int) (string, error) {
	digits := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(text), ":", ""))
	if len(digits) < shortest || len(digits) > 2*sha256.Size || strings.Trim(digits, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%q is not a SHA-256 fingerprint: at least %d of its 64 hexadecimal digits are needed", text, shortest)
	}
	return digits, nil
}

// IsPEM tells the text of a certificate from a path.
func IsPEM(source string) bool { return strings.Contains(source, "-----BEGIN") }

// EncodeCertificate returns a certificate in PEM.
func EncodeCertificate(certificate *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

// ReadCertificate reads a certificate from PEM text, or from the file that source names.
func ReadCertificate(source string) (*x509.Certificate, error) {
	data, origin := []byte(source), "the text given"
	if !IsPEM(source) {
		var err error
		if data, err = os.ReadFile(source); err != nil {
			return nil, fmt.Errorf("cannot read a certificate: %w", err)
		}
		origin = source
	}
	for rest := toUTF8(data); ; {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return nil, fmt.Errorf("%s holds no PEM certificate", origin)
		}
		if block.Type == "CERTIFICATE" {
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s holds a damaged certificate: %w", origin, err)
			}
			return certificate, nil
		}
	}
}

// Pin returns the certificate pinned for a remote, or nil.
func (c *Config) Pin(name string) (*x509.Certificate, error) {
	pin, err := ReadCertificate(c.PinPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return pin, err
}

// VerifyByAuthority checks a server's chain against the system's authorities and lxc's client.ca.
func (e Endpoint) VerifyByAuthority(chain []*x509.Certificate) error {
	address, err := url.Parse(e.Address)
	if err != nil {
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if own, err := os.ReadFile(filepath.Join(e.ConfigDir, "client.ca")); err == nil {
		roots.AppendCertsFromPEM(own)
	}
	options := x509.VerifyOptions{DNSName: address.Hostname(), Roots: roots, Intermediates: x509.NewCertPool()}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err = chain[0].Verify(options)
	return err
}

// CertificateChanged returns the error for a server whose certificate is not the pinned one.
func CertificateChanged(address string, pinned, presented *x509.Certificate) error {
	return fmt.Errorf("the certificate of %s is not the pinned one: pinned %s, presented %s. If the server was reinstalled or its "+
		"certificate renewed, give gopack.core.lxd_remote the new fingerprint or a new token", address, Fingerprint(pinned), Fingerprint(presented))
}

// FindCertificate returns the first address at which a server has the certificate with this fingerprint, and that certificate.
func FindCertificate(ctx context.Context, fingerprint string, addresses []string) (string, *x509.Certificate, error) {
	var failures []error
	for _, address := range addresses {
		chain, err := Endpoint{Address: address}.Chain(ctx)
		if err == nil {
			presented := Fingerprint(chain[0])
			if presented == fingerprint {
				return address, chain[0], nil
			}
			err = fmt.Errorf("the certificate of %s has the fingerprint %s, but the task's fingerprint or token expects %s; "+
				"check the address, or give the server's present fingerprint or a new token", address, presented, fingerprint)
		}
		failures = append(failures, err)
	}
	return "", nil, errors.Join(failures...)
}
