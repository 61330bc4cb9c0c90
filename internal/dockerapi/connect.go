package dockerapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/moby/moby/client"
)

// Connect returns a client whose daemon has answered. The client itself sets no time limit: give each call a context.
func Connect(ctx context.Context, settings Settings) (*client.Client, error) {
	settings.Host = cmp.Or(settings.Host, defaultHost)
	settings.Timeout = cmp.Or(settings.Timeout, time.Minute)
	docker, err := settings.newClient()
	if err != nil {
		return nil, fmt.Errorf("cannot use the Docker daemon at %s: %w", settings.Host, err)
	}
	ctx, cancel := context.WithTimeout(ctx, settings.Timeout)
	defer cancel()
	_, err = docker.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
	if err == nil {
		return docker, nil
	}
	_ = docker.Close()
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", settings.Timeout)
	}
	return nil, fmt.Errorf("cannot reach the Docker daemon at %s: %w. Check that it runs and that this user may use it, "+
		"or name another in docker_host or DOCKER_HOST", settings.Host, err)
}

func (s Settings) newClient() (*client.Client, error) {
	// Preparing for HTTP/2 would give the transport a TLS configuration, which the client takes as a wish for TLS.
	transport := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	var options []client.Opt
	switch scheme, address, _ := strings.Cut(s.Host, "://"); scheme {
	case "unix":
		// The Python client reads unix://var/run/docker.sock as an absolute path, and playbooks rely on it.
		options = append(options, client.WithHost("unix:///"+strings.TrimLeft(address, "/")))
	case "tcp", "http", "https":
		if s.TLS || s.Verify || scheme == "https" {
			var err error
			if transport.TLSClientConfig, err = s.tlsConfig(); err != nil {
				return nil, err
			}
		}
		options = append(options, client.WithHost("tcp://"+address))
	case "ssh":
		dial, err := sshDialer(s.Host)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithHost(defaultHost), client.WithDialContext(dial))
	default:
		return nil, errors.New("the address must begin with unix://, tcp:// or ssh://")
	}
	if s.APIVersion != "" && s.APIVersion != "auto" {
		options = append(options, client.WithAPIVersion(s.APIVersion))
	}
	base := client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect})
	return client.New(append([]client.Opt{base}, options...)...)
}

func (s Settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.TLSHostname, InsecureSkipVerify: !s.Verify}
	if ca := cmp.Or(s.CA, inCertPath("ca.pem")); ca != "" && s.Verify {
		data, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("cannot read ca_path: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("ca_path %s holds no certificate in PEM form", ca)
		}
	}
	cert, key := cmp.Or(s.Cert, inCertPath("cert.pem")), cmp.Or(s.Key, inCertPath("key.pem"))
	if (cert == "") != (key == "") {
		return nil, errors.New("client_cert and client_key are required together")
	}
	if cert != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("cannot load client_cert %s with client_key %s: %w", cert, key, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// inCertPath returns the path of a file in $DOCKER_CERT_PATH, or "" if there is none.
func inCertPath(name string) string {
	dir := os.Getenv("DOCKER_CERT_PATH")
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); dir == "" || errors.Is(err, os.ErrNotExist) {
		return ""
	}
	return path
}
