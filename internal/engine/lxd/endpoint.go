package lxd

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"time"

	lxdclient "github.com/canonical/lxd/client"
	"github.com/canonical/lxd/shared"

	"gopack/internal/host"
)

const (
	// connectTimeout is how long a server may take over its first answer, and responseTimeout over a later one.
	connectTimeout  = 30 * time.Second
	responseTimeout = 5 * time.Minute
	// largestAnswer has room for a list of about 10,000 instances with their state.
	largestAnswer = 128 << 20
)

// Endpoint is all that it takes to reach a server.
type Endpoint struct {
	Address, Project string
	// Pins are the certificates that the server may present. With none, a known authority must have signed its certificate.
	Pins      []*x509.Certificate
	Identity  *tls.Certificate
	ConfigDir string
	// Engine chooses the socket of an Address that names none.
	Engine Engine
}

// IsSocket reports whether the server is reached by a Unix socket.
func (e Endpoint) IsSocket() bool {
	_, isSocket := SocketPath(e.Address)
	return isSocket
}

// verificationError is for a server that was reached, but whose certificate we refuse.
type verificationError struct{ error }

func (e Endpoint) verify(state tls.ConnectionState) error {
	presented := state.PeerCertificates[0]
	if slices.ContainsFunc(e.Pins, presented.Equal) {
		return nil
	}
	if len(e.Pins) > 0 {
		return verificationError{CertificateChanged(e.Address, e.Pins[0], presented)}
	}
	if err := e.VerifyByAuthority(state.PeerCertificates); err != nil {
		return verificationError{fmt.Errorf("cannot verify %s, whose certificate has the fingerprint %s (%v). "+
			"Pin it with gopack.core.lxd_remote, or give server_cert", e.Address, Fingerprint(presented), err)}
	}
	return nil
}

type transport struct {
	http.RoundTripper
	base *http.Transport
}

func (t transport) Transport() *http.Transport { return t.base }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = limitedBody{http.MaxBytesReader(nil, response.Body, largestAnswer)}
	}
	return response, err
}

// limitedBody names the limit, since the library holds a whole answer in memory.
type limitedBody struct{ io.ReadCloser }

func (b limitedBody) Read(buffer []byte) (int, error) {
	size, err := b.ReadCloser.Read(buffer)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the server's answer is larger than the limit of %d MiB", largestAnswer>>20)
	}
	return size, err
}

// adapt makes the library reuse TLS connections, and accept only the pinned certificate.
// By itself, the library would also accept any certificate that an authority has signed.
func (e Endpoint) adapt(h *host.Host, base *http.Transport) lxdclient.HTTPTransporter {
	// A pool of connections now and then opens a spare one. While a connection to its socket
	// stays silent, LXD 5.0 accepts no other, so the hooks of a starting instance time out.
	base.DisableKeepAlives, base.ResponseHeaderTimeout = e.IsSocket(), responseTimeout
	if !e.IsSocket() {
		base.DialTLSContext, base.TLSHandshakeTimeout = nil, connectTimeout
		// VerifyConnection takes the place of the verification that is skipped.
		base.TLSClientConfig = &tls.Config{
			MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: e.verify,
			// A command needs five connections. Four of them can resume the first session, which is faster.
			ClientSessionCache: tls.NewLRUClientSessionCache(1),
		}
		if e.Identity != nil {
			base.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return e.Identity, nil
			}
		}
	}
	return transport{h.Transport(base), base}
}

// Connect asks the server for its description. The server need not trust us yet.
func (e Endpoint) Connect(h *host.Host) (*Client, error) {
	ctx, cancel := context.WithCancelCause(h.Context)
	timer := time.AfterFunc(connectTimeout, func() { cancel(fmt.Errorf("no answer in %s", connectTimeout)) })
	defer timer.Stop()
	client, err := e.open(ctx, h)
	if err != nil {
		return nil, err
	}
	if client.Info, _, err = client.server.GetServer(); err != nil {
		return nil, unreachable(client.Address, cmp.Or(context.Cause(ctx), err))
	}
	return client, nil
}

// Open returns a client that has sent nothing yet, and so has no Info. That saves one request.
func (e Endpoint) Open(h *host.Host) (*Client, error) { return e.open(h.Context, h) }

func (e Endpoint) open(ctx context.Context, h *host.Host) (client *Client, err error) {
	client = &Client{Endpoint: e, host: h}
	adapt := func(base *http.Transport) lxdclient.HTTPTransporter { return e.adapt(h, base) }
	args := &lxdclient.ConnectionArgs{UserAgent: "gopack", SkipGetServer: true, TransportWrapper: adapt}
	if len(e.Pins) > 0 {
		// Given no authority, the library loads all of the system's, which is slow and here of no use.
		args.TLSCA = string(EncodeCertificate(e.Pins[0]))
	}
	if path, isSocket := SocketPath(e.Address); isSocket {
		path = cmp.Or(path, e.Engine.LocalSocket(h, SnapSocket))
		client.Address = "unix://" + path
		client.server, err = lxdclient.ConnectLXDUnixWithContext(ctx, path, args)
	} else {
		client.server, err = lxdclient.ConnectLXDWithContext(ctx, e.Address, args)
	}
	if err != nil {
		return nil, unreachable(client.Address, err)
	}
	return client, nil
}

// Chain returns the certificates that a server presents, unverified. Nothing private is sent to it.
func (e Endpoint) Chain(ctx context.Context) ([]*x509.Certificate, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.Address, nil)
	if err != nil {
		return nil, err
	}
	var chain []*x509.Certificate
	seen := errors.New("the certificates are all that was wanted")
	client := http.Client{Timeout: connectTimeout, Transport: &http.Transport{
		Proxy: shared.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			chain = state.PeerCertificates
			return seen
		}},
	}}
	if _, err = client.Do(request); !errors.Is(err, seen) {
		return nil, unreachable(e.Address, err)
	}
	return chain, nil
}

func unreachable(address string, err error) error {
	if refused, is := errors.AsType[verificationError](err); is {
		return refused
	}
	if request, is := errors.AsType[*url.Error](err); is {
		err = request.Err
	}
	advice := "check the address, and that LXD or Incus runs and listens there"
	if errors.Is(err, fs.ErrPermission) {
		advice = "use become, or a user in the group lxd or incus-admin"
	}
	return fmt.Errorf("cannot reach LXD at %s: %w; %s", address, err, advice)
}
