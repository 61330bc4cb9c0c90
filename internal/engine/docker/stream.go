package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"
)

// Request is a request whose answer is passed on as the daemon gives it.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         io.Reader
}

// Get returns the daemon's answer as it is. The library's types would drop the fields that they do not know.
func (c *Client) Get(path string, query url.Values) (gjson.Result, error) {
	return c.send(http.MethodGet, "", path+"?"+query.Encode(), nil)
}

// Ask makes a request that may take any time, and returns its answer.
func (c *Client) Ask(r Request) (answer gjson.Result, err error) {
	err = c.open(c.host.Context, r, func(body io.Reader) error {
		data, err := io.ReadAll(body)
		answer = gjson.ParseBytes(data)
		return err
	})
	return answer, err
}

func (c *Client) open(ctx context.Context, r Request, read func(io.Reader) error) error {
	address := url.URL{Scheme: "http", Host: client.DummyHost, Path: "/v" + c.API.ClientVersion() + r.Path, RawQuery: r.Query.Encode()}
	request, err := http.NewRequestWithContext(ctx, r.Method, address.String(), r.Body)
	if err != nil {
		return err
	}
	if r.Header != nil {
		request.Header = r.Header
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return c.API.Dialer()(ctx) }
	response, err := c.host.RoundTrip(&http.Transport{DialContext: dial, DisableKeepAlives: true}, request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		data, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		return errors.New(cmp.Or(gjson.GetBytes(data, "message").Str, response.Status+": "+string(data)))
	}
	if err := read(response.Body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// follow makes a request that is answered with a stream of messages. silence limits the time between two; zero is no limit.
func (c *Client) follow(r Request, silence time.Duration, each func(gjson.Result)) error {
	ctx, cancel := context.WithCancelCause(c.host.Context)
	defer cancel(nil)
	silence = cmp.Or(silence, 1<<62)
	watchdog := time.AfterFunc(silence, func() { cancel(fmt.Errorf("the daemon reported nothing for %s", silence)) })
	defer watchdog.Stop()
	activity := c.host.Begin("Docker %s", path.Base(r.Path))
	defer activity.End()
	return c.open(ctx, r, func(body io.Reader) error {
		for decoder := json.NewDecoder(body); ; watchdog.Reset(silence) {
			var raw json.RawMessage
			if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			message := gjson.ParseBytes(raw)
			if failure := cmp.Or(message.Get("errorDetail.message").Str, message.Get("error").Str); failure != "" {
				return errors.New(failure)
			}
			activity.Report(cmp.Or(message.Get("stream").Str, message.Get("status").Str+" "+message.Get("progress").Str))
			each(message)
		}
	})
}
