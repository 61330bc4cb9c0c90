package docker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// fakeDaemon keeps containers, networks and volumes as Docker does, as far as the modules depend on it.
// A container whose command is `fail` exits with status 3 at once, and one whose command is `job` with 0.
type fakeDaemon struct {
	*hosttest.Host
	container, network, volume *moduletest.Task

	mutex sync.Mutex
	// objects holds what inspect shows, by "containers", "networks" or "volumes".
	objects map[string][]object
	// images and registry hold image IDs by name.
	images, registry map[string]string
	// requests holds lines such as "POST /containers/web/start", with names in place of IDs.
	requests []string
	// refuse is optional. It gets each such line with the request's body, and may return an error message.
	refuse func(request string, body gjson.Result) string
	lastID int
	// stampsStarts gives a container that starts the time of that.
	stampsStarts bool
}

func newFakeDaemon(t *testing.T) *fakeDaemon {
	d := &fakeDaemon{objects: map[string][]object{}, images: map[string]string{"app": "sha256:1"}, registry: map[string]string{}}
	d.add("networks", object{"Name": "bridge"})
	d.container = moduletest.OnDocker(t, Container, "1.41", d.serve)
	d.Host = d.container.Host
	d.network, d.volume = moduletest.New(d.Host, Network), moduletest.New(d.Host, Volume)
	return d
}

// show returns a part of what inspect shows.
func (d *fakeDaemon) show(kind, name, path string) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return asJSON(d.find(kind, name)).Get(path).String()
}

// expect asserts on show.
func (d *fakeDaemon) expect(kind, name, path, want string) {
	d.T.Helper()
	if got := d.show(kind, name, path); got != want {
		d.T.Errorf("%s of %s is %q, want %q", path, name, got, want)
	}
}

// changes returns the requests that were not reads, since it was last called.
func (d *fakeDaemon) changes() []string {
	changes := slices.DeleteFunc(d.requests, func(request string) bool { return strings.HasPrefix(request, "GET") })
	d.requests = nil
	return changes
}

// failFrom makes the daemon refuse everything from this request on. The task is then as helpless as one that is killed.
func (d *fakeDaemon) failFrom(first string) {
	down := false
	d.refuse = func(request string, _ gjson.Result) string {
		if down = down || request == first; down {
			return "the daemon is down"
		}
		return ""
	}
}

func (d *fakeDaemon) find(kind, name string) object {
	for _, o := range d.objects[kind] {
		if o["Id"] == name || strings.TrimPrefix(o["Name"].(string), "/") == name {
			return o
		}
	}
	return nil
}

func (d *fakeDaemon) add(kind string, o object) object {
	d.lastID++
	o["Id"] = fmt.Sprintf("%012d%052d", d.lastID, 0)
	d.objects[kind] = append(d.objects[kind], o)
	return o
}

func (d *fakeDaemon) remove(kind string, gone object) {
	d.objects[kind] = slices.DeleteFunc(d.objects[kind], func(o object) bool { return o["Id"] == gone["Id"] })
}

func networksOf(container object) object {
	return container["NetworkSettings"].(object)["Networks"].(object)
}

func (d *fakeDaemon) serve(w http.ResponseWriter, r *http.Request) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	data, _ := io.ReadAll(r.Body)
	parts := append(strings.Split(r.URL.Path[1:], "/"), "", "")
	kind, name, verb, body := parts[0], parts[1], parts[2], gjson.ParseBytes(data)
	target := d.find(kind, name)
	if target != nil {
		name = strings.TrimPrefix(target["Name"].(string), "/")
	}
	request := strings.TrimRight(r.Method+" /"+kind+"/"+name+"/"+verb, "/")
	d.requests = append(d.requests, request)
	var answer any
	switch {
	case d.refuse != nil && d.refuse(request, body) != "":
		w.WriteHeader(http.StatusInternalServerError)
		answer = object{"message": d.refuse(request, body)}
	case verb == "attach" || verb == "logs":
		conn, _, _ := w.(http.Hijacker).Hijack()
		status := map[string]string{"attach": "101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp", "logs": "200 OK\r\nConnection: close"}[verb]
		_, _ = io.WriteString(conn, "HTTP/1.1 "+status+"\r\n\r\n\x01\x00\x00\x00\x00\x00\x00\x0aits output")
		_ = conn.Close()
		return
	case request == "POST /images/create":
		pulled, _, _ := strings.Cut(r.FormValue("fromImage")[strings.LastIndex(r.FormValue("fromImage"), "/")+1:], ":")
		if answer = (object{"errorDetail": object{"message": "manifest unknown"}}); d.registry[pulled] != "" {
			d.images[pulled], answer = d.registry[pulled], object{"status": "done"}
		}
	case kind == "images" && (d.images[name] != "" || strings.HasPrefix(name, "sha256:")):
		answer = object{"Id": cmp.Or(d.images[name], name), "Os": "linux", "Architecture": "amd64", "Config": object{"Env": []string{"PATH=/bin"}}}
	case kind == "info":
		answer = object{"MemoryLimit": false}
	case request == "GET /containers/json":
		answer = d.listContainers(gjson.Parse(r.FormValue("filters")))
	case name == "" && r.Method == http.MethodGet:
		answer = map[string]any{"networks": d.objects[kind], "volumes": object{"Volumes": d.objects[kind]}}[kind]
	case name == "create":
		answer = d.create(kind, r.FormValue("name"), body)
	case target == nil:
		w.WriteHeader(http.StatusNotFound)
		answer = object{"message": "no such object"}
	case r.Method == http.MethodDelete:
		d.remove(kind, target)
	case kind == "networks":
		answer = d.serveNetwork(target, verb, body)
	default:
		answer = d.serveContainer(target, verb, r.FormValue("name"), body)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (d *fakeDaemon) listContainers(filters gjson.Result) (list []object) {
	for _, c := range d.objects["containers"] {
		network, volume := filters.Get("network|@keys|0").Str, filters.Get("volume|@keys|0").Str
		if (network == "" || networksOf(c)[network] != nil) && (volume == "" || strings.Contains(asJSON(c["HostConfig"]).Raw, `"`+volume+":")) {
			list = append(list, object{"Id": c["Id"], "Names": []any{c["Name"]}})
		}
	}
	return list
}

func (d *fakeDaemon) create(kind, name string, body gjson.Result) object {
	fields := body.Value().(object)
	if kind != "containers" {
		if kind == "volumes" {
			fields["Options"] = fields["DriverOpts"]
		}
		return d.add(kind, fields)
	}
	delete(fields, "HostConfig")
	delete(fields, "NetworkingConfig")
	if !strings.Contains(body.Get("Env").Raw, "PATH=") {
		fields["Env"] = append(stringsOf(body.Get("Env")), "PATH=/bin")
	}
	networks, _ := body.Get("NetworkingConfig.EndpointsConfig").Value().(object)
	if networks == nil {
		networks = object{cmp.Or(body.Get("HostConfig.NetworkMode").Str, "bridge"): object{}}
	}
	image := body.Get("Image").Str
	return d.add(kind, object{
		"Name": "/" + name, "Image": cmp.Or(d.images[image], image), "Config": fields, "HostConfig": body.Get("HostConfig").Value(),
		"State": object{"Status": "created"}, "NetworkSettings": object{"IPAddress": "", "Networks": networks},
	})
}

func (d *fakeDaemon) serveNetwork(network object, verb string, body gjson.Result) object {
	name, running := network["Name"].(string), object{}
	switch member := d.find("containers", body.Get("Container").Str); verb {
	case "connect":
		networksOf(member)[name] = body.Get("EndpointConfig").Value()
	case "disconnect":
		delete(networksOf(member), name)
	}
	for _, c := range d.objects["containers"] {
		if networksOf(c)[name] != nil && c["State"].(object)["Running"] == true {
			running[c["Id"].(string)] = object{"Name": c["Name"].(string)[1:]}
		}
	}
	network["Containers"] = running
	return network
}

func (d *fakeDaemon) serveContainer(c object, verb, newName string, body gjson.Result) object {
	shown := asJSON(c)
	status, ends := map[string]int{"fail": 3, "job": 0}[shown.Get("Config.Cmd.0").Str]
	switch starts := verb == "start" || verb == "restart"; {
	case verb == "wait":
		return object{"StatusCode": status}
	case verb == "rename":
		c["Name"] = "/" + newName
	case verb == "update":
		maps.Copy(c["HostConfig"].(object), body.Value().(object))
	case verb == "pause" || verb == "unpause":
		c["State"].(object)["Paused"] = verb == "pause"
	case starts && !ends:
		c["State"] = object{"Status": "running", "Running": true}
		if d.stampsStarts {
			put(c, "State.StartedAt", time.Now())
		}
		// The health check is a command that names its own result.
		if health := shown.Get("Config.Healthcheck.Test.1").Str; health != "" {
			put(c, "State.Health", object{"Status": health, "Log": []object{{"ExitCode": 1, "Output": "early"}, {"ExitCode": 1, "Output": "ill"}}})
		}
	case starts || verb == "stop" || verb == "kill":
		if c["State"] = (object{"Status": "exited", "ExitCode": status}); shown.Get("HostConfig.AutoRemove").Bool() {
			d.remove("containers", c)
		}
	}
	return c
}

func expectStrings(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
