package lxdapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	lxd "github.com/canonical/lxd/client"
	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"
	"github.com/gorilla/websocket"
)

// Client makes requests to one server. Which of them run as background operations differs between
// LXD's releases, so all go through one call that waits whenever the answer is an operation.
type Client struct {
	Endpoint
	// Info is the server's description of itself.
	Info *api.Server
	// Trace, unless nil, hears of each request.
	Trace  func(method, path string, err error)
	server lxd.InstanceServer
}

// Trusted reports whether the server accepted our certificate when we connected.
func (c *Client) Trusted() bool { return c.Info.Auth == "trusted" }

// RequireTrust fails unless the server trusts us.
func (c *Client) RequireTrust() error {
	if c.Trusted() {
		return nil
	}
	return fmt.Errorf("LXD at %s does not trust this client's certificate; enrol it by giving gopack.core.lxd_remote a token or password", c.Address)
}

// Enrol has the server trust our certificate, on the strength of a token or the trust password.
func (c *Client) Enrol(secret string, isToken bool) error {
	path, request := c.enrolment(secret, isToken)
	if err := c.Do(http.MethodPost, path, request, ""); err != nil {
		if isToken {
			return fmt.Errorf("LXD at %s refused the token: %w; a token works once and may expire, so issue a new one", c.Address, err)
		}
		return fmt.Errorf("LXD at %s refused the password: %w; check core.trust_password there, or use a token, "+
			"since Incus and LXD 6 have no trust password", c.Address, err)
	}
	// The server may remember what it thought of this connection.
	if web, err := c.server.GetHTTPClient(); err == nil {
		web.Transport.(transport).base.CloseIdleConnections()
	}
	info, _, err := c.server.GetServer()
	if err != nil {
		return err
	}
	c.Info = info
	return c.RequireTrust()
}

// enrolment returns the request that spends a secret.
func (c *Client) enrolment(secret string, isToken bool) (path string, request map[string]string) {
	if isToken && IsIdentityToken(secret) {
		return IdentityPath(), map[string]string{"trust_token": secret}
	}
	request = map[string]string{"type": api.CertificateTypeClient}
	if isToken {
		request["trust_token"] = secret
	}
	// Without this extension, LXD reads a token from password and Incus from trust_token. Each ignores the other's field.
	if !isToken || !c.Has("explicit_trust_token") {
		request["password"] = secret
	}
	return ServerPath("certificates"), request
}

// IsIdentityToken reports whether a token comes from `lxc auth identity create`, and not from the trust store.
func IsIdentityToken(text string) bool {
	token, err := shared.CertificateTokenDecode(text)
	return err == nil && token.Type != ""
}

// IdentityPath returns the API's path for LXD's TLS identities, or for one of them.
func IdentityPath(id ...string) string {
	return ServerPath(append([]string{"auth", "identities", api.AuthenticationMethodTLS}, id...)...)
}

// Has reports whether the server has an API extension.
func (c *Client) Has(extension string) bool { return slices.Contains(c.Info.APIExtensions, extension) }

// Require refuses an option that needs an API extension which the server lacks. Servers ignore fields that they do not know.
func (c *Client) Require(extension, option string) error {
	if c.Has(extension) {
		return nil
	}
	return fmt.Errorf("%s needs the API extension %s, which the server at %s lacks; upgrade it or drop the option", option, extension, c.Address)
}

// Path returns the API's path for these segments, in the client's project.
func (c *Client) Path(segments ...string) string {
	if c.Project == "" {
		return ServerPath(segments...)
	}
	return WithQuery(ServerPath(segments...), "project", c.Project)
}

// ServerPath returns the API's path for something that belongs to no project.
func ServerPath(segments ...string) string {
	path := "/1.0"
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// WithQuery adds a parameter to a path.
func WithQuery(path, key, text string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return path + separator + key + "=" + url.QueryEscape(text)
}

func (c *Client) query(method, path string, body any, etag string) (*api.Response, string, error) {
	response, etag, err := c.server.RawQuery(method, path, body, etag)
	if c.Trace != nil {
		c.Trace(method, path, err)
	}
	return response, etag, err
}

// Get reads an object, and returns its ETag.
func (c *Client) Get(path string, into any) (etag string, err error) {
	response, etag, err := c.query(http.MethodGet, path, nil, "")
	if err != nil {
		return "", err
	}
	return etag, response.MetadataAsStruct(into)
}

// Begin makes a request and returns the operation that it started, or nil if the work is done.
func (c *Client) Begin(method, path string, body any, etag string) (*api.Operation, error) {
	response, _, err := c.query(method, path, body, etag)
	if err != nil || response.Type != api.AsyncResponse {
		return nil, err
	}
	return response.MetadataAsOperation()
}

// Do makes a request and waits for its outcome. A failed operation's error is LXD's reason.
func (c *Client) Do(method, path string, body any, etag string) error {
	operation, err := c.Begin(method, path, body, etag)
	if err != nil || operation == nil {
		return err
	}
	return c.Wait(operation.ID)
}

// Wait waits for an operation, in rounds, so that a server that has hung is noticed.
func (c *Client) Wait(id string) error {
	for {
		var operation api.Operation
		_, err := c.Get(WithQuery(c.Path("operations", id, "wait"), "timeout", "30"), &operation)
		switch {
		case err != nil && err.Error() == "context deadline exceeded" && c.running(id):
			// Some releases answer so when a round ends.
		case err != nil:
			return err
		case operation.Err != "":
			return errors.New(operation.Err)
		case operation.StatusCode == api.Success:
			return nil
		case operation.StatusCode.IsFinal():
			return fmt.Errorf("the operation ended as %s", operation.Status)
		}
	}
}

func (c *Client) running(id string) bool {
	var operation api.Operation
	_, err := c.Get(c.Path("operations", id), &operation)
	return err == nil && operation.Err == ""
}

// Stream opens one of an operation's websockets.
func (c *Client) Stream(id, secret string) (*websocket.Conn, error) {
	return c.server.GetOperationWebsocket(id, secret)
}

// IsNotFound reports whether the server said that something does not exist.
func IsNotFound(err error) bool { return api.StatusErrorCheck(err, http.StatusNotFound) }

// IsStale reports whether the server refused an update because the object changed after it was read.
func IsStale(err error) bool { return api.StatusErrorCheck(err, http.StatusPreconditionFailed) }
