package docker

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/moby/moby/client"

	"gopack/internal/host"
)

// DefaultHost is where a daemon usually listens.
const DefaultHost = "unix:///var/run/docker.sock"

// Settings say how to reach a daemon.
type Settings struct {
	DockerHost, APIVersion string
	// Timeout is how long the daemon may take to answer.
	Timeout                       time.Duration
	TLS, ValidateCerts            bool
	TLSHostname                   string
	CAPath, ClientCert, ClientKey string
}

// Connect returns a client whose daemon has answered.
func Connect(h *host.Host, settings Settings) (*Client, error) {
	settings.Timeout = cmp.Or(settings.Timeout, time.Minute)
	address := cmp.Or(settings.DockerHost, DefaultHost)
	api, err := settings.newClient(h, address)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Docker daemon at %s: %w", address, err)
	}
	ctx, cancel := context.WithTimeout(h.Context, settings.Timeout)
	defer cancel()
	if _, err = api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err == nil {
		return &Client{API: api, Warn: func(string, ...any) {}, host: h, settings: settings}, nil
	}
	_ = api.Close()
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", settings.Timeout)
	}
	return nil, fmt.Errorf("cannot reach the Docker daemon at %s: %w. Check that it runs and that this user may use it, "+
		"or name another in docker_host or DOCKER_HOST", address, err)
}

func (s Settings) newClient(h *host.Host, url string) (*client.Client, error) {
	// HTTP/2 is turned off. It would add a TLS configuration to the transport, and the library would then always use TLS.
	transport := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	options, dialer := traceOptions(h), &net.Dialer{Timeout: s.Timeout}
	switch scheme, address, _ := strings.Cut(url, "://"); scheme {
	case "unix":
		// The Python client reads unix://var/run/docker.sock as an absolute path, and playbooks rely on it.
		path := "/" + strings.TrimLeft(address, "/")
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return dialer.DialContext(ctx, "unix", path) }
		options = append(options, client.WithHost("unix://"+path), client.WithDialContext(limited(dial)))
	case "tcp", "http", "https":
		if s.TLS || s.ValidateCerts || scheme == "https" {
			var err error
			if transport.TLSClientConfig, err = s.tlsConfig(h); err != nil {
				return nil, err
			}
		}
		options = append(options, client.WithHost("tcp://"+address), client.WithDialContext(limited(dialer.DialContext)))
	case "ssh":
		dial, err := sshDialer(h, url)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithHost(DefaultHost), client.WithDialContext(limited(dial)))
	default:
		return nil, errors.New("the address must begin with unix://, tcp:// or ssh://")
	}
	if s.APIVersion != "" && s.APIVersion != "auto" {
		options = append(options, client.WithAPIVersion(s.APIVersion))
	}
	base := client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect})
	return client.New(append([]client.Opt{base}, options...)...)
}

func (s Settings) tlsConfig(h *host.Host) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.TLSHostname, InsecureSkipVerify: !s.ValidateCerts}
	if ca := cmp.Or(s.CAPath, inCertPath(h, "ca.pem")); ca != "" && s.ValidateCerts {
		data, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("cannot read ca_path: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("ca_path %s holds no certificate in PEM form", ca)
		}
	}
	cert, key := cmp.Or(s.ClientCert, inCertPath(h, "cert.pem")), cmp.Or(s.ClientKey, inCertPath(h, "key.pem"))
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
func inCertPath(h *host.Host, name string) string {
	dir := h.Getenv("DOCKER_CERT_PATH")
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); dir == "" || errors.Is(err, os.ErrNotExist) {
		return ""
	}
	return path
}
