package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopack/internal/option"
)

// newTransport builds the connection half of a client. socket and authorities may be empty.
func newTransport(args option.Args, socket, authorities string) (*http.Transport, error) {
	patience := time.Duration(args.Int("timeout")) * time.Second
	if patience <= 0 {
		return nil, fmt.Errorf("timeout must be at least 1 second, not %d", args.Int("timeout"))
	}
	config, err := tlsConfig(args, authorities)
	transport := &http.Transport{
		TLSClientConfig: config, DisableCompression: true, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if socket != "" {
				network, address = "unix", socket
			}
			conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn, patience}, nil
		},
	}
	if args.Bool("use_proxy") && socket == "" {
		transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) }
	}
	return transport, err
}

// impatientConn limits silence rather than the whole exchange, so that a large file may take as long as it needs.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Read(p)
}

// Write extends the read deadline too: the answer is awaited all through a long upload.
func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

func tlsConfig(args option.Args, authorities string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: !args.Bool("validate_certs")}
	if certificate := args.String("client_cert"); certificate != "" {
		certificatePEM, certificateErr := readText(certificate)
		keyPEM, keyErr := readText(cmp.Or(args.String("client_key"), certificate))
		pair, err := tls.X509KeyPair([]byte(certificatePEM), []byte(keyPEM))
		if err := cmp.Or(certificateErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("cannot use the client certificate %s: %w", certificate, err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if authorities != "" {
		text, err := readText(authorities)
		if err != nil {
			return nil, fmt.Errorf("cannot use ca_path: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return nil, fmt.Errorf("ca_path %s holds no PEM certificate", authorities)
		}
		return config, nil
	}
	// Ansible also trusts what lies in its own folder.
	files, _ := filepath.Glob("/etc/ansible/*")
	for _, file := range files {
		if !slices.Contains([]string{".pem", ".crt", ".cer"}, filepath.Ext(file)) {
			continue
		}
		if config.RootCAs == nil {
			system, _ := x509.SystemCertPool()
			config.RootCAs = cmp.Or(system, x509.NewCertPool())
		}
		text, _ := readText(file)
		config.RootCAs.AppendCertsFromPEM([]byte(text))
	}
	return config, nil
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// proxyFor follows Python rather than Go: the lower-case variable wins, and localhost is a host like any other.
func proxyFor(target *url.URL) (*url.URL, error) {
	variable := func(name string) string {
		if text, set := os.LookupEnv(name); set {
			return text
		}
		return os.Getenv(strings.ToUpper(name))
	}
	proxy := variable(target.Scheme + "_proxy")
	if proxy == "" {
		return nil, nil
	}
	for exempt := range strings.SplitSeq(strings.ToLower(variable("no_proxy")), ",") {
		exempt = strings.TrimLeft(strings.TrimSpace(exempt), ".")
		for _, host := range []string{target.Hostname(), target.Host} {
			if exempt == "*" || (exempt != "" && strings.HasSuffix("."+strings.ToLower(host), "."+exempt)) {
				return nil, nil
			}
		}
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		// Not err, which would repeat the proxy's password.
		return nil, fmt.Errorf("%s_proxy is not a URL", target.Scheme)
	}
	return parsed, nil
}
