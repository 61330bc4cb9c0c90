package httpclient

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
)

func (c *Client) newTransport() (*http.Transport, error) {
	config, err := c.tlsConfig()
	transport := &http.Transport{TLSClientConfig: config, DisableCompression: true, DisableKeepAlives: true, DialContext: c.dial}
	if !c.IgnoreProxy && c.UnixSocket == "" {
		transport.Proxy = c.proxyFor
	}
	return transport, err
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if c.UnixSocket != "" {
		network, address = "unix", c.UnixSocket
	}
	conn, err := (&net.Dialer{Timeout: c.Timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return idleTimeoutConn{conn, c.Timeout}, nil
}

// idleTimeoutConn fails only if no data moves for the timeout, so a large file may take as long as it needs.
type idleTimeoutConn struct {
	net.Conn
	timeout time.Duration
}

// extend moves the deadline for both directions, because a read waits for the answer during the whole of a long upload.
func (c idleTimeoutConn) extend() net.Conn {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) //nolint:forbidigo // A socket's deadline is always in real time.
	return c.Conn
}

func (c idleTimeoutConn) Read(p []byte) (int, error)  { return c.extend().Read(p) }
func (c idleTimeoutConn) Write(p []byte) (int, error) { return c.extend().Write(p) }

func (c *Client) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.SkipVerify}
	if c.ClientCert != "" {
		certificatePEM, certificateErr := readText(c.ClientCert)
		keyPEM, keyErr := readText(cmp.Or(c.ClientKey, c.ClientCert))
		pair, err := tls.X509KeyPair([]byte(certificatePEM), []byte(keyPEM))
		if err := cmp.Or(certificateErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("cannot use the client certificate %s: %w", c.ClientCert, err)
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if c.CAPath != "" {
		text, err := readText(c.CAPath)
		if err != nil {
			return nil, fmt.Errorf("cannot use ca_path: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return nil, fmt.Errorf("ca_path %s holds no PEM certificate", c.CAPath)
		}
		return config, nil
	}
	for _, file := range c.extraAuthorities() {
		if config.RootCAs == nil {
			system, _ := x509.SystemCertPool()
			config.RootCAs = cmp.Or(system, x509.NewCertPool())
		}
		text, _ := readText(file)
		config.RootCAs.AppendCertsFromPEM([]byte(text))
	}
	return config, nil
}

// extraAuthorities lists the files to trust beside the system's: those in /etc/ansible, as Ansible does, and those that
// the task's environment names. crypto/x509 reads the same two variables, but only from the process's environment.
func (c *Client) extraAuthorities() []string {
	files, _ := filepath.Glob(c.host.Path("/etc/ansible/*"))
	files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains([]string{".pem", ".crt", ".cer"}, filepath.Ext(file)) })
	for _, dir := range filepath.SplitList(c.host.Getenv("SSL_CERT_DIR")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	if file := c.host.Getenv("SSL_CERT_FILE"); file != "" {
		files = append(files, file)
	}
	return files
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// proxyFor follows Python's rules, not Go's: the lower-case variable wins, and localhost also goes through the proxy.
func (c *Client) proxyFor(request *http.Request) (*url.URL, error) {
	target := request.URL
	variable := func(name string) string {
		if text, set := c.host.LookupEnv(name); set {
			return text
		}
		return c.host.Getenv(strings.ToUpper(name))
	}
	proxy := variable(target.Scheme + "_proxy")
	if proxy == "" {
		return nil, nil
	}
	for exempt := range strings.SplitSeq(strings.ToLower(variable("no_proxy")), ",") {
		exempt = strings.TrimLeft(strings.TrimSpace(exempt), ".")
		for _, name := range []string{target.Hostname(), target.Host} {
			if exempt == "*" || (exempt != "" && strings.HasSuffix("."+strings.ToLower(name), "."+exempt)) {
				return nil, nil
			}
		}
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		// err is left out, because it would show the proxy's password.
		return nil, fmt.Errorf("%s_proxy is not a URL", target.Scheme)
	}
	return parsed, nil
}
