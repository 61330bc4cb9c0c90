package lxd

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Fingerprint returns a certificate's SHA-256 as LXD prints it.
func Fingerprint(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:])
}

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

// pinsFor returns the certificates that remotes with this address have pinned.
func (c *Config) pinsFor(address string) (pins []*x509.Certificate, err error) {
	for _, name := range c.names() {
		if !SameAddress(c.Remotes[name].Addr, address) {
			continue
		}
		if pin, err := c.Pin(name); err != nil {
			return nil, err
		} else if pin != nil {
			pins = append(pins, pin)
		}
	}
	return pins, nil
}

// VerifyByAuthority checks a server's chain against the system's authorities and lxc's client.ca.
func VerifyByAuthority(chain []*x509.Certificate, host, configDir string) error {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if own, err := os.ReadFile(filepath.Join(configDir, "client.ca")); err == nil {
		roots.AppendCertsFromPEM(own)
	}
	options := x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: x509.NewCertPool()}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err = chain[0].Verify(options)
	return err
}

// ChangedError reports a server whose certificate is not the pinned one.
type ChangedError struct{ Address, Pinned, Presented string }

func (e *ChangedError) Error() string {
	return fmt.Sprintf("the certificate of %s is not the pinned one: pinned %s, presented %s. If the server was reinstalled "+
		"or its certificate renewed, give gopack.core.lxd_remote the new fingerprint or a new token", e.Address, e.Pinned, e.Presented)
}

// UnverifiedError reports a server that has no pin, and whose certificate no known authority has signed.
type UnverifiedError struct {
	Address, Presented string
	Cause              error
}

func (e *UnverifiedError) Error() string {
	return fmt.Sprintf("cannot verify %s, whose certificate has the fingerprint %s (%v). "+
		"Pin it with gopack.core.lxd_remote, or give server_cert", e.Address, e.Presented, e.Cause)
}
