package web

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gopack/internal/module"
	"gopack/internal/value"
)

// client makes requests as Ansible's own does. Its rules for redirects and credentials are not net/http's.
type client struct {
	call      *module.Call
	transport *http.Transport
	// redirects is a value of follow_redirects.
	redirects string
	jar       *cookiejar.Jar
	// cookies holds all that were set on the way, by name.
	cookies *value.Dict
}

type request struct {
	method string
	url    *url.URL
	header http.Header
	// body is nil if there is none. It is read again after a redirect or a challenge.
	body *io.SectionReader
}

func newClient(call *module.Call, redirects, socket, authorities string) (*client, error) {
	if call.Args.Bool("use_gssapi") {
		return nil, module.NotServed("gopack does not support use_gssapi")
	}
	transport, err := newTransport(call.Args, socket, authorities)
	jar, _ := cookiejar.New(nil)
	return &client{call: call, transport: transport, redirects: redirects, jar: jar, cookies: value.NewDict()}, err
}

// newRequest checks the URL and gives the request the task's headers.
func (c *client) newRequest(method, address string) (request, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if _, rest, found := strings.Cut(address, "://"); found && strings.Contains(rest, "@") && (err != nil || target.User != nil) {
		// As written, which is how the result repeats it.
		_, password, _ := strings.Cut(rest[:strings.Index(rest, "@")], ":")
		c.call.Hide(password)
	}
	switch {
	case err != nil:
		return request{}, fmt.Errorf("%s is not a URL: %w", address, errors.Unwrap(err))
	case target.Scheme == "ftp":
		return request{}, module.NotServed("gopack does not speak FTP")
	case !slices.Contains([]string{"http", "https", "file"}, target.Scheme):
		return request{}, fmt.Errorf("unknown url type: '%s'; it must start with http://, https:// or file://", address)
	}
	r := request{method: method, url: target, header: http.Header{}}
	r.header.Set("User-Agent", c.call.Args.String("http_agent"))
	r.header.Set("Accept-Encoding", "identity")
	if c.call.Args.Bool("force") {
		r.header.Set("Cache-Control", "no-cache")
	}
	for name, text := range c.call.Args.Dict("headers").All() {
		r.header.Set(name, value.Str(text))
	}
	return r, nil
}

// ifNewerThan asks for the content only if it changed after the file did.
func (r request) ifNewerThan(file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && r.header.Get("If-Modified-Since") == "" {
		r.header.Set("If-Modified-Since", info.ModTime().UTC().Format(http.TimeFormat))
	}
}

// do returns the last response, whatever its status. The caller closes its body.
func (c *client) do(r request) (*http.Response, error) {
	if r.url.Scheme == "file" {
		return openFile(r)
	}
	const mostRedirects = 10
	who, upFront := c.credentials(r.url)
	first, bare := *r.url, *r.url
	bare.User = nil
	r.url, r.header = &bare, r.header.Clone()
	for hops := 0; ; hops++ {
		// Credentials are for the host that the task names, and not for plain HTTP if it named HTTPS.
		trusted := who.user != "" && r.url.Hostname() == first.Hostname() && (r.url.Scheme == first.Scheme || r.url.Scheme == "https")
		authorization := ""
		if trusted && upFront && (hops == 0 || !c.unredirected("Authorization")) {
			authorization = who.basic()
		}
		response, err := c.send(r, authorization)
		if err == nil && response.StatusCode == http.StatusUnauthorized && trusted && !upFront {
			if authorization = who.answer(response); authorization != "" {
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

func (c *client) credentials(target *url.URL) (who credentials, upFront bool) {
	args := c.call.Args
	who = credentials{args.String("url_username"), args.String("url_password")}
	if who.user == "" && target.User != nil {
		who.user = target.User.Username()
		who.password, _ = target.User.Password()
	}
	if who.user == "" && args.Bool("use_netrc") {
		if stored := netrcCredentials(target.Hostname()); stored.password != "" {
			return stored, true
		}
	}
	return who, args.Bool("force_basic_auth")
}

func (c *client) send(r request, authorization string) (*http.Response, error) {
	out := (&http.Request{Method: r.method, URL: r.url, Header: r.header.Clone(), Host: r.header.Get("Host")}).WithContext(c.call.Context)
	if r.body != nil && r.body.Size() > 0 {
		out.Body, out.ContentLength = io.NopCloser(io.NewSectionReader(r.body, 0, r.body.Size())), r.body.Size()
	}
	if authorization != "" {
		out.Header.Set("Authorization", authorization)
	}
	if r.header.Get("Cookie") == "" {
		for _, cookie := range c.jar.Cookies(r.url) {
			out.AddCookie(cookie)
		}
	}
	response, err := c.transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	c.jar.SetCookies(r.url, response.Cookies())
	for _, cookie := range response.Cookies() {
		if cookie.MaxAge < 0 || (cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())) {
			c.cookies.Set(cookie.Name, nil)
		} else if cookie.Quoted {
			c.cookies.Set(cookie.Name, `"`+cookie.Value+`"`)
		} else {
			c.cookies.Set(cookie.Name, cookie.Value)
		}
	}
	return response, nil
}

func (c *client) unredirected(header string) bool {
	return slices.ContainsFunc(c.call.Args.Strings("unredirected_headers"), func(name string) bool { return strings.EqualFold(name, header) })
}

// redirect turns r into the request that the response points to, if it is one to follow.
func (c *client) redirect(r *request, response *http.Response) bool {
	status, reads := response.StatusCode, r.method == http.MethodGet || r.method == http.MethodHead
	keepsBody := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	moved := status >= http.StatusMovedPermanently && status <= http.StatusSeeOther
	allowed := map[string]bool{"all": true, "yes": true, "safe": reads, "urllib2": reads || (moved && r.method == http.MethodPost)}
	next, err := response.Location()
	if (!moved && !keepsBody) || !allowed[c.redirects] || err != nil || (next.Scheme != "http" && next.Scheme != "https") {
		return false
	}
	next.RawQuery = strings.ReplaceAll(next.RawQuery, " ", "%20")
	if next.Host != r.url.Host {
		r.header.Del("Host")
	}
	r.url = next
	for _, name := range c.call.Args.Strings("unredirected_headers") {
		r.header.Del(name)
	}
	if !keepsBody {
		r.body = nil
		r.header.Del("Content-Type")
		if !reads && (status != http.StatusMovedPermanently || r.method == http.MethodPost) {
			r.method = http.MethodGet
		}
	}
	return true
}

func (c *client) decompress(response *http.Response) {
	if c.call.Args.Bool("decompress") && strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		response.Body = &gzipBody{ReadCloser: response.Body}
	}
}

// gzipBody unpacks from the first read on, so that a response with no body is no error.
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

// explain spells a failure with the words that playbooks look for in `msg`.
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

func openFile(r request) (*http.Response, error) {
	if r.url.Host != "" && r.url.Host != "localhost" {
		return nil, fmt.Errorf("%s names the host %s; a local file is file:///PATH", r.url.Redacted(), r.url.Host)
	}
	file, err := os.Open(r.url.Path)
	if err != nil {
		return nil, explain(err)
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: file, Request: &http.Request{URL: r.url}}
	if info, err := file.Stat(); err == nil {
		response.Header.Set("Content-Length", strconv.FormatInt(info.Size(), 10))
		response.Header.Set("Last-Modified", info.ModTime().UTC().Format(http.TimeFormat))
		response.Header.Set("Content-Type", mediaTypeOf(r.url.Path, "text/plain"))
	}
	return response, nil
}

func mediaTypeOf(file, otherwise string) string {
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(file)), ";")
	return cmp.Or(kind, otherwise)
}

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

// summary is the builtins' `msg` for a response.
func summary(response *http.Response) string {
	if succeeded(response) {
		return "OK (" + cmp.Or(response.Header.Get("Content-Length"), "unknown") + " bytes)"
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	return fmt.Sprintf("HTTP Error %d: %s", response.StatusCode, reason)
}

// fileName is the name under which a response is saved in a folder. The server cannot make it lead out of that folder.
func fileName(response *http.Response, urlPath string) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	for _, candidate := range []string{parameters["filename"], urlPath} {
		if _, name := path.Split(candidate); name != "" && name != "." && name != ".." {
			return name
		}
	}
	return "index.html"
}
