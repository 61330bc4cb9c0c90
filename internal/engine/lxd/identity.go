package lxd

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gopack/internal/host"
)

// IdentityPaths returns where lxc keeps the client's certificate and key.
func IdentityPaths(configDir string) (certificate, key string) {
	return filepath.Join(configDir, "client.crt"), filepath.Join(configDir, "client.key")
}

// LoadIdentity reads a client's certificate and key.
func LoadIdentity(certificatePath, keyPath string) (*tls.Certificate, error) {
	certificate, err := os.ReadFile(certificatePath)
	if err != nil {
		return nil, fmt.Errorf("cannot read the client certificate: %w", err)
	}
	key, err := os.ReadFile(keyPath)
	if err != nil {
		// The error is not wrapped, because callers take fs.ErrNotExist to mean that a new identity may be made.
		return nil, fmt.Errorf("cannot read the key of the client certificate %s: %v", certificatePath, err)
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) || bytes.Contains(key, []byte("OPENSSH")) {
		return nil, fmt.Errorf("the client key %s is protected by a passphrase, which gopack cannot ask for", keyPath)
	}
	pair, err := tls.X509KeyPair(toUTF8(certificate), toUTF8(key))
	if err != nil {
		return nil, fmt.Errorf("cannot use the client certificate %s with the key %s: %w", certificatePath, keyPath, err)
	}
	return &pair, nil
}

// NewKey returns a private key in PEM, of the kind that lxc makes.
func NewKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), err
}

// NewCertificate returns a client certificate in PEM for a key in PEM.
func NewCertificate(h *host.Host, keyPEM []byte) ([]byte, error) {
	key, err := parseKey(keyPEM)
	if err != nil {
		return nil, err
	}
	hostname, _ := os.Hostname()
	user, _ := h.UserByID(h.UID)
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"LXD"}, CommonName: cmp.Or(user.Name, "gopack") + "@" + hostname},
		// A server whose clock is behind ours would refuse a certificate that starts now.
		NotBefore:             h.Now().Add(-24 * time.Hour),
		NotAfter:              h.Now().AddDate(10, 0, 0),
		KeyUsage:              x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

func parseKey(keyPEM []byte) (crypto.Signer, error) {
	if block, _ := pem.Decode(keyPEM); block != nil {
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if signer, signs := key.(crypto.Signer); signs {
			return signer, nil
		}
	}
	return nil, errors.New("it is not an unencrypted private key in PEM")
}
