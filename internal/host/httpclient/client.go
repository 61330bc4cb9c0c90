// Package httpclient sends HTTP requests as Ansible's own client does. Its rules for redirects, credentials and
// proxies differ from those of net/http, and it takes all environment variables from the task's host.
package httpclient

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"gopack/internal/host"
	"gopack/internal/value"
)

// Config holds a client's settings. Only Timeout is required.
type Config struct {
	// Timeout is how long the server may stay silent. A whole request may take longer.
	Timeout time.Duration
	// Redirects is a value of Ansible's follow_redirects, such as "safe" or "urllib2". If it is empty, none is followed.
	Redirects string
	// UnredirectedHeaders are left out after a redirect.
	UnredirectedHeaders []string
	Username, Password  string
	// ForceBasicAuth sends the credentials before the server asks for them.
	ForceBasicAuth bool
	// ClientCert, ClientKey and CAPath name PEM files. CAPath replaces the system's authorities.
	ClientCert, ClientKey, CAPath string
	// UnixSocket is connected to instead of the URL's host.
	UnixSocket string

	SkipVerify, IgnoreProxy, IgnoreNetrc, KeepCompressed bool
}

// Client sends requests, and keeps cookies between them.
type Client struct {
	Config
	// Cookies holds every cookie that a server has set, by name. A deleted cookie is nil.
	Cookies *value.Dict

	host      *host.Host
	transport *http.Transport
	jar       *cookiejar.Jar
}

// New returns a client. It fails if a certificate file cannot be used.
func New(h *host.Host, config Config) (_ *Client, err error) {
	c := &Client{Config: config, Cookies: value.NewDict(), host: h}
	c.jar, _ = cookiejar.New(nil)
	c.transport, err = c.newTransport()
	return c, err
}

// Request is one request.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	// Body is optional. It is read again after a redirect, or when the server asks for credentials.
	Body *io.SectionReader
}

// ErrFTP is returned for an ftp:// URL. Ansible's own client supports those.
var ErrFTP = errors.New("gopack does not speak FTP")

// NewRequest returns a request for an http://, https:// or file:// URL.
func NewRequest(method, address string) (Request, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil && strings.Contains(address, "@"):
		// The parser's own words may quote a part of the password.
		return Request{}, fmt.Errorf("%s is not a URL; in a user's name or password, write # as %%23, / as %%2F, ? as %%3F and %% as %%25", address)
	case err != nil:
		return Request{}, fmt.Errorf("%s is not a URL: %w", address, errors.Unwrap(err))
	case target.Scheme == "ftp":
		return Request{}, ErrFTP
	case !slices.Contains([]string{"http", "https", "file"}, target.Scheme):
		return Request{}, fmt.Errorf("unknown url type: '%s'; it must start with http://, https:// or file://", address)
	}
	return Request{Method: method, URL: target, Header: http.Header{"Accept-Encoding": {"identity"}}}, nil
}

// Do sends the request and returns the last response, whatever its status. The caller closes its body.
func (c *Client) Do(r Request) (*http.Response, error) {
	if r.URL.Scheme == "file" {
		return openFile(r)
	}
	const mostRedirects = 10
	login, preemptive := c.credentials(r.URL)
	first := *r.URL
	first.User = nil
	r.URL, r.Header = &first, r.Header.Clone()
	for hops := 0; ; hops++ {
		// Credentials go only to the host of the first URL. If that URL was HTTPS, they never go over plain HTTP.
		trusted := login.user != "" && r.URL.Hostname() == first.Hostname() && (r.URL.Scheme == first.Scheme || r.URL.Scheme == "https")
		authorization := ""
		if trusted && preemptive && (hops == 0 || !c.unredirected("Authorization")) {
			authorization = login.basic()
		}
		response, err := c.send(r, authorization)
		if err == nil && response.StatusCode == http.StatusUnauthorized && trusted && !preemptive {
			if authorization = login.answer(response); authorization != "" {
				_ = response.Body.Close()
				response, err = c.send(r, authorization)
			}
		}
		if err != nil {
			return nil, explain(err)
		}
		if hops == mostRedirects || !c.redirect(&r, response) {
			c.decompress(response)
			return response, nil
		}
		_ = response.Body.Close()
	}
}

func (c *Client) send(r Request, authorization string) (*http.Response, error) {
	out := (&http.Request{Method: r.Method, URL: r.URL, Header: r.Header.Clone(), Host: r.Header.Get("Host")}).WithContext(c.host.Context)
	if r.Body != nil && r.Body.Size() > 0 {
		out.Body, out.ContentLength = io.NopCloser(io.NewSectionReader(r.Body, 0, r.Body.Size())), r.Body.Size()
	}
	if authorization != "" {
		out.Header.Set("Authorization", authorization)
	}
	if r.Header.Get("Cookie") == "" {
		for _, cookie := range c.jar.Cookies(r.URL) {
			out.AddCookie(cookie)
		}
	}
	response, err := c.host.RoundTrip(c.transport, out)
	if err != nil {
		return nil, err
	}
	c.jar.SetCookies(r.URL, response.Cookies())
	for _, cookie := range response.Cookies() {
		if cookie.MaxAge < 0 || (cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(c.host.Now())) {
			c.Cookies.Set(cookie.Name, nil)
		} else if cookie.Quoted {
			c.Cookies.Set(cookie.Name, `"`+cookie.Value+`"`)
		} else {
			c.Cookies.Set(cookie.Name, cookie.Value)
		}
	}
	return response, nil
}

func (c *Client) unredirected(header string) bool {
	return slices.ContainsFunc(c.UnredirectedHeaders, func(name string) bool { return strings.EqualFold(name, header) })
}

// redirect reports whether the response is a redirect to follow. If so, it changes r into the next request.
func (c *Client) redirect(r *Request, response *http.Response) bool {
	status, reads := response.StatusCode, r.Method == http.MethodGet || r.Method == http.MethodHead
	keepsBody := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	moved := status >= http.StatusMovedPermanently && status <= http.StatusSeeOther
	allowed := map[string]bool{"all": true, "yes": true, "safe": reads, "urllib2": reads || (moved && r.Method == http.MethodPost)}
	next, err := response.Location()
	if (!moved && !keepsBody) || !allowed[c.Redirects] || err != nil || (next.Scheme != "http" && next.Scheme != "https") {
		return false
	}
	next.RawQuery = strings.ReplaceAll(next.RawQuery, " ", "%20")
	if next.Host != r.URL.Host {
		r.Header.Del("Host")
	}
	r.URL = next
	for _, name := range c.UnredirectedHeaders {
		r.Header.Del(name)
	}
	if !keepsBody {
		r.Body = nil
		r.Header.Del("Content-Type")
		if !reads && (status != http.StatusMovedPermanently || r.Method == http.MethodPost) {
			r.Method = http.MethodGet
		}
	}
	return true
}

func (c *Client) decompress(response *http.Response) {
	if !c.KeepCompressed && strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		response.Body = &gzipBody{ReadCloser: response.Body}
	}
}

// gzipBody starts to unpack at the first read, so that a response with no body is not an error.
type gzipBody struct {
	io.ReadCloser
	unpacked *gzip.Reader
}

func (b *gzipBody) Read(p []byte) (n int, err error) {
	if b.unpacked == nil {
		if b.unpacked, err = gzip.NewReader(b.ReadCloser); err != nil {
			return 0, err
		}
	}
	return b.unpacked.Read(p)
}

// explain describes a failure with the words that playbooks look for in `msg`.
func explain(err error) error {
	text := err.Error()
	var errno syscall.Errno
	if errors.As(err, &errno) {
		name := errno.Error()
		text = strings.Replace(text, name, strings.ToUpper(name[:1])+name[1:], 1)
	}
	if os.IsTimeout(err) || errors.Is(err, os.ErrDeadlineExceeded) {
		text = "timed out (" + text + "); raise timeout to wait longer"
	}
	return fmt.Errorf("%s: %s", "Request failed", text)
}
