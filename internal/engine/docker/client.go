// Package docker is a client for Docker's Engine API, from version 1.40 on.
package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/tidwall/gjson"

	"gopack/internal/host"
	"gopack/internal/host/memory"
)

// Client is a connection to one daemon. Its methods give the daemon Settings.Timeout to answer.
type Client struct {
	// API is the library's client. It sets no time limit of its own.
	API *client.Client
	// Warn receives the daemon's warnings.
	Warn func(format string, args ...any)

	host     *host.Host
	settings Settings
}

// Supports reports whether we talk to the daemon in this version of the API, or a later one.
func (c *Client) Supports(version string) bool {
	return !versions.LessThan(c.API.ClientVersion(), version)
}

// Require refuses a feature that is too new for the daemon, which would ignore it without an error.
func (c *Client) Require(version, feature string) error {
	if !c.Supports(version) {
		return fmt.Errorf("%s needs Docker API %s, and the daemon speaks %s; upgrade Docker or drop the option",
			feature, version, c.API.ClientVersion())
	}
	return nil
}

// Info returns what `docker info` shows.
func (c *Client) Info() (info client.SystemInfoResult, err error) {
	err = c.withTimeout(0, func(ctx context.Context) error {
		info, err = c.API.Info(ctx, client.InfoOptions{})
		return err
	})
	return info, err
}

// call makes one of the library's calls about a named object, within the timeout.
func call[O, R any](c *Client, method func(context.Context, string, O) (R, error), name string, options O) (result R, err error) {
	err = c.withTimeout(0, func(ctx context.Context) error {
		result, err = method(ctx, name, options)
		return err
	})
	return result, err
}

// withTimeout gives a request the time that it is expected to take, plus the timeout. A negative time is no limit.
func (c *Client) withTimeout(expected time.Duration, request func(context.Context) error) error {
	if expected < 0 {
		return request(c.host.Context)
	}
	limit := expected + c.settings.Timeout
	ctx, done := withAnswerLimit(c.host.Context)
	defer done()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := request(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the Docker daemon at %s did not answer in %s; check it, or raise timeout", c.settings.DockerHost, limit)
	}
	return err
}

// post sends JSON without the library. The library's types follow the newest API, and drop fields that
// older daemons still need, such as a container's MacAddress and a network's CheckDuplicate.
func (c *Client) post(path string, body any) (gjson.Result, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return gjson.Result{}, err
	}
	return c.send(http.MethodPost, "", path, encoded)
}

// send makes a request without the library. An empty version is the one that was agreed with the daemon.
func (c *Client) send(method, version, path string, body []byte) (answer gjson.Result, err error) {
	url := "http://" + client.DummyHost + "/v" + cmp.Or(version, c.API.ClientVersion()) + path
	err = c.withTimeout(0, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return c.API.Dialer()(ctx) }
		response, err := c.host.RoundTrip(&http.Transport{DialContext: dial, DisableKeepAlives: true}, request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		data, err := io.ReadAll(memory.Answer.Reader("the Docker daemon's answer", response.Body))
		if answer = gjson.ParseBytes(data); response.StatusCode < http.StatusBadRequest {
			return err
		}
		return errors.New(cmp.Or(answer.Get("message").Str, response.Status+": "+string(data)))
	})
	for _, warning := range append(answer.Get("Warnings").Array(), answer.Get("Warning")) {
		if warning.Str != "" {
			c.Warn("Docker: %s", warning.Str)
		}
	}
	return answer, err
}
