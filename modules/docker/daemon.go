// Package docker holds the modules that manage Docker through its Engine API.
package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/tidwall/gjson"

	"gopack/internal/dockerapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

// shortID is the number of digits in the short form of an ID.
const shortID = 12

// object is a JSON object on its way to the daemon.
type object = map[string]any

// withDaemonOptions completes a module's table.
func withDaemonOptions(own option.Table) option.Table {
	debug := option.Option{Name: "debug", Type: option.Bool, Default: false, Doc: "Return `actions` outside check mode too."}
	return slices.Concat(own, dockerapi.Options(), option.Table{debug})
}

// daemon is one task's connection to Docker.
type daemon struct {
	call     *module.Call
	api      *client.Client
	settings dockerapi.Settings
}

func connect(call *module.Call) (*daemon, error) {
	settings := dockerapi.FromArgs(call.Args)
	if settings.Timeout <= 0 {
		return nil, errors.New("timeout must be 1 or more")
	}
	api, err := dockerapi.Connect(call.Context, settings)
	return &daemon{call: call, api: api, settings: settings}, err
}

// ask makes one of the client's calls within the task's timeout.
func ask[O, R any](d *daemon, method func(context.Context, string, O) (R, error), name string, options O) (result R, err error) {
	err = d.within(0, func(ctx context.Context) error {
		result, err = method(ctx, name, options)
		return err
	})
	return result, err
}

// within allows a request the task's timeout, on top of the time that it is meant to take.
func (d *daemon) within(expected time.Duration, request func(context.Context) error) error {
	limit := expected + d.settings.Timeout
	ctx, cancel := context.WithTimeout(d.call.Context, limit)
	defer cancel()
	err := request(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the Docker daemon at %s did not answer in %s; check it, or raise timeout", d.settings.Host, limit)
	}
	return err
}

// post sends JSON as it stands. The client's types follow the newest API, and drop fields that
// older daemons still depend on, such as a container's MacAddress and a network's CheckDuplicate.
func (d *daemon) post(path string, body any) (gjson.Result, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return gjson.Result{}, err
	}
	return d.send(http.MethodPost, d.api.ClientVersion(), path, encoded)
}

// send makes a request in a given version of the API.
func (d *daemon) send(method, version, path string, body []byte) (answer gjson.Result, err error) {
	err = d.within(0, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+client.DummyHost+"/v"+version+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return d.api.Dialer()(ctx) }
		response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		data, err := io.ReadAll(response.Body)
		if answer = gjson.ParseBytes(data); response.StatusCode < http.StatusBadRequest {
			return err
		}
		if message := answer.Get("message"); message.Exists() {
			return errors.New(message.Str)
		}
		return fmt.Errorf("%s: %s", response.Status, data)
	})
	for _, warning := range append(answer.Get("Warnings").Array(), answer.Get("Warning")) {
		if warning.Str != "" {
			d.call.Warn("Docker: %s", warning.Str)
		}
	}
	return answer, err
}

// speaks reports whether we talk to the daemon in this version of the API, or a later one.
func (d *daemon) speaks(version string) bool {
	return !versions.LessThan(d.api.ClientVersion(), version)
}

// needsAPI refuses an option that the daemon would pass over in silence.
func (d *daemon) needsAPI(version, name string) error {
	if !d.speaks(version) {
		return fmt.Errorf("%s needs Docker API %s, and the daemon speaks %s; upgrade Docker or drop the option",
			name, version, d.api.ClientVersion())
	}
	return nil
}

// The inspect methods return a result that does not Exist for what the daemon lacks.

func (d *daemon) inspectContainer(name string) (gjson.Result, error) {
	name = strings.TrimPrefix(name, "/")
	answer, err := ask(d, d.api.ContainerInspect, name, client.ContainerInspectOptions{})
	found, err := exactly("container", name, answer.Raw, err)
	if d.speaks("1.52") && hidesMAC(found, mainNetwork(found)) {
		// Only the older API tells a stopped container's MAC address. A daemon that has dropped it leaves that open.
		if older, err := d.inspectOnAPI151(idOf(found)); err == nil && idOf(older) == idOf(found) {
			return older, nil
		}
	}
	return found, err
}

// inspectOnAPI151 uses the last version of the API that shows Config.MacAddress, or the daemon's if that is older.
func (d *daemon) inspectOnAPI151(name string) (gjson.Result, error) {
	version := d.api.ClientVersion()
	if d.speaks("1.52") {
		version = "1.51"
	}
	return d.send(http.MethodGet, version, "/containers/"+name+"/json", nil)
}

func (d *daemon) inspectNetwork(name string) (gjson.Result, error) {
	found, err := ask(d, d.api.NetworkInspect, name, client.NetworkInspectOptions{})
	return exactly("network", name, found.Raw, err)
}

func (d *daemon) inspectVolume(name string) (gjson.Result, error) {
	found, err := ask(d, d.api.VolumeInspect, name, client.VolumeInspectOptions{})
	return exactly("volume", name, found.Raw, err)
}

// exactly passes over what the daemon matched by a short prefix of its ID: `db` is a name, though it is hexadecimal too.
func exactly(kind, name string, raw []byte, err error) (gjson.Result, error) {
	if errdefs.IsNotFound(err) || err != nil && len(name) < shortID && isAmbiguousPrefix(err) {
		return gjson.Result{}, nil
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("cannot inspect the %s %q: %w", kind, name, err)
	}
	found := gjson.ParseBytes(raw)
	if nameOf(found) == name || len(name) >= shortID && strings.HasPrefix(idOf(found), name) {
		return found, nil
	}
	return gjson.Result{}, nil
}

func isAmbiguousPrefix(err error) bool {
	message := strings.ToLower(err.Error())
	return strings.Contains(message, "multiple ids found") || strings.Contains(message, "based on id prefix")
}

func nameOf(found gjson.Result) string { return strings.TrimPrefix(found.Get("Name").Str, "/") }
func idOf(found gjson.Result) string   { return found.Get("Id").Str }

// verbatim returns the daemon's JSON for a result or a request, or nil.
func verbatim(found gjson.Result) any {
	if !found.Exists() {
		return nil
	}
	return json.RawMessage(found.Raw)
}

// asJSON returns a value as the daemon would show it.
func asJSON(v any) gjson.Result {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return gjson.ParseBytes(encoded)
}

// put sets the value at a dotted path, making the objects on the way.
func put(target object, path string, v any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		target[key] = v
		return
	}
	inner, exists := target[key].(object)
	if !exists {
		inner = object{}
		target[key] = inner
	}
	put(inner, rest, v)
}

// containersWith names the containers, running or not, that use a volume or a network.
func (d *daemon) containersWith(kind, name string) (names []string, err error) {
	err = d.within(0, func(ctx context.Context) error {
		list, err := d.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add(kind, name)})
		for _, item := range list.Items {
			for _, name := range item.Names {
				// The others are the aliases of links.
				if strings.Count(name, "/") == 1 {
					names = append(names, name[1:])
				}
			}
		}
		return err
	})
	slices.Sort(names)
	return names, err
}

// planBadName answers a task whose name Docker cannot be asked about. To remove nothing is no failure.
// Docker and its volume drivers take some such names, so a list of what it has must show that there is none.
func planBadName(call *module.Call, refusal error, listPath, namesQuery, name string) (*module.Plan, error) {
	if call.Args.String("state") != "absent" {
		return nil, refusal
	}
	d, err := connect(call)
	if err != nil {
		return nil, err
	}
	list, err := d.send(http.MethodGet, d.api.ClientVersion(), listPath, nil)
	if err != nil {
		return nil, err
	}
	if slices.Contains(stringsOf(list.Get(namesQuery)), name) {
		return nil, refusal
	}
	return &module.Plan{}, nil
}

// checkName applies Docker's rule for the names of containers and volumes.
func checkName(kind, name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || !strings.Contains(alphanumeric, name[:1]) || strings.Trim(name, alphanumeric+"_.-") != "" {
		return fmt.Errorf("%q cannot name a %s: use letters, digits and, after the first character, _ . or -", name, kind)
	}
	return nil
}
