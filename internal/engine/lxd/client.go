package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	lxdclient "github.com/canonical/lxd/client"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/host"
)

// Client makes requests to one server. LXD's releases differ in which requests run as background
// operations, so every request that changes something waits if the answer is an operation.
type Client struct {
	Endpoint
	// Info is the server's description of itself.
	Info *api.Server
	// Trace is optional. It is called after each request.
	Trace  func(method, path string, err error)
	host   *host.Host
	server lxdclient.InstanceServer
}

// Trusted reports whether the server accepted our certificate when we connected.
func (c *Client) Trusted() bool { return c.Info.Auth == "trusted" }

// Kind returns LXD or Incus, as the server says of itself. It says so only to a client that it trusts.
func (c *Client) Kind() Engine {
	if c.Info.Environment.Server == string(Incus) {
		return Incus
	}
	return LXD
}

// InProject returns a client for another project. An empty name means the client's own.
func (c *Client) InProject(project string) *Client {
	other := *c
	other.Project = cmp.Or(project, c.Project)
	return &other
}

// RequireTrust fails unless the server trusts us.
func (c *Client) RequireTrust() error {
	if c.Trusted() {
		return nil
	}
	return fmt.Errorf("LXD at %s does not trust this client's certificate; enrol it by giving gopack.core.lxd_remote a token or password", c.Address)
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

func (c *Client) query(method, path string, body any, etag string) (*api.Response, string, error) {
	response, etag, err := c.server.RawQuery(method, path, body, etag)
	if c.Trace != nil {
		c.Trace(method, path, err)
	}
	return response, etag, err
}

// get reads an object, and returns its ETag.
func (c *Client) get(path string, into any) (etag string, err error) {
	response, etag, err := c.query(http.MethodGet, path, nil, "")
	if err != nil {
		return "", err
	}
	return etag, response.MetadataAsStruct(into)
}

// begin makes a request and returns the operation that it started, or nil if the work is done.
func (c *Client) begin(method, path string, body any, etag string) (*api.Operation, error) {
	response, _, err := c.query(method, path, body, etag)
	if err != nil || response.Type != api.AsyncResponse {
		return nil, err
	}
	return response.MetadataAsOperation()
}

// do makes a request and waits for its outcome.
func (c *Client) do(method, path string, body any, etag string) error {
	operation, err := c.begin(method, path, body, etag)
	if err != nil || operation == nil {
		return err
	}
	return c.wait(operation.ID)
}

// IsNotFound reports whether the server said that something does not exist.
func IsNotFound(err error) bool { return api.StatusErrorCheck(err, http.StatusNotFound) }

// IgnoreNotFound returns nil in place of an error that says that something does not exist.
func IgnoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// IsStale reports whether the server refused an update because the object changed after it was read.
func IsStale(err error) bool { return api.StatusErrorCheck(err, http.StatusPreconditionFailed) }

// IsRefusal reports whether the server answered with an error, so that the same request would fail again.
func IsRefusal(err error) bool {
	_, isTransport := errors.AsType[*url.Error](err)
	return err != nil && !isTransport && !IsStale(err) && !IsBusy(err)
}

// IsBusy reports whether the server refused a request because it is still starting or stopping the instance.
func IsBusy(err error) bool {
	return mentions(err, "Instance is busy running") || mentions(err, alreadyRunning)
}

// alreadyRunning is also the answer for an instance that has no process, while the server tidies up after it.
const alreadyRunning = "The instance is already running"

func mentions(err error, phrase string) bool {
	return err != nil && strings.Contains(err.Error(), phrase)
}
