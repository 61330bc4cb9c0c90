package docker

import (
	"cmp"
	"maps"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/replace"
)

// recipe is all that it takes to create a container.
type recipe struct {
	Config, HostConfig object
	Networks           map[string]object
	Platform           string
}

// recipeOf returns the recipe for a container just like one that exists.
func recipeOf(found gjson.Result) recipe {
	r := recipe{Config: object{}, HostConfig: object{}, Networks: endpointsOf(found)}
	for key, item := range found.Get("Config").Map() {
		r.Config[key] = verbatim(item)
	}
	for key, item := range found.Get("HostConfig").Map() {
		r.HostConfig[key] = verbatim(item)
	}
	mode := found.Get("HostConfig.NetworkMode").Str
	if strings.HasPrefix(idOf(found), found.Get("Config.Hostname").Str) || strings.HasPrefix(mode, "container:") {
		delete(r.Config, "Hostname")
	}
	r.Platform = platformOf(found)
	return r
}

// create makes a container that is on all its networks, and returns its ID.
func (d *daemon) create(name string, r recipe) (string, error) {
	request, others := maps.Clone(r.Config), map[string]object{}
	maps.Copy(others, r.Networks)
	request["HostConfig"] = r.HostConfig
	first := networkOfMode(asJSON(r.HostConfig["NetworkMode"]).Str)
	if d.speaks("1.44") {
		if err := moveMAC(request, others, first); err != nil {
			return "", err
		}
	}
	// Before API 1.44 a container is created on one network only. Since then, an endpoint with a MAC address
	// must be there from the start, because most daemons ignore that address when they connect a container.
	initial := map[string]object{}
	for name, endpoint := range others {
		if name == first && len(endpoint) > 0 || d.speaks("1.44") && endpoint["MacAddress"] != nil {
			initial[name] = endpoint
		}
	}
	if _, listed := initial[first]; !listed && len(initial) > 0 {
		initial[first] = object{}
	}
	maps.DeleteFunc(others, func(name string, _ object) bool { return name == first || initial[name] != nil })
	if len(initial) > 0 {
		request["NetworkingConfig"] = object{"EndpointsConfig": initial}
	}
	query := url.Values{"name": {name}}
	if platform := parsePlatform(r.Platform); platform != nil {
		query.Set("platform", strings.TrimRight(platform.OS+"/"+platform.Architecture+"/"+platform.Variant, "/"))
	}
	created, err := d.post("/containers/create?"+query.Encode(), request)
	for network, endpoint := range others {
		if err == nil {
			err = d.join(network, idOf(created), endpoint)
		}
	}
	return idOf(created), err
}

// recipe describes the task's container. A task with no image describes only a change to the old one.
func (t *containerTask) recipe(old gjson.Result) (recipe, error) {
	r := recipe{Config: object{"Image": t.args.String("image")}, HostConfig: object{}, Networks: map[string]object{}}
	if !t.args.Has("image") {
		r = recipeOf(old)
		if err := t.pinImage(r, old.Get("Image").Str); err != nil {
			return r, err
		}
		if t.valueOf("network_mode") != nil {
			clear(r.Networks)
		}
		if t.args.Has("mac_address") {
			delete(r.Networks[mainNetwork(old)], "MacAddress")
		}
	}
	config, _ := t.wanted["Config"].(object)
	host, _ := t.wanted["HostConfig"].(object)
	maps.Copy(r.Config, config)
	maps.Copy(r.HostConfig, host)
	if t.attached() {
		r.Config["AttachStderr"] = true
		r.Config["AttachStdin"], r.Config["StdinOnce"] = t.args.Bool("interactive"), t.args.Bool("interactive")
	}
	for _, network := range t.networks {
		r.Networks[network.name] = network.endpoint
		if !t.args.Has("image") && !t.args.Has("mac_address") {
			r.Networks[network.name] = withMAC(network.endpoint, macToKeep(old, network.name))
		}
	}
	r.Platform = cmp.Or(t.args.String("platform"), r.Platform)
	return r, nil
}

// pinImage names the recipe's image by its ID if its name has moved to another.
func (d *daemon) pinImage(r recipe, id string) error {
	image, err := d.inspectImage(asJSON(r.Config["Image"]).Str)
	if idOf(image) != id {
		r.Config["Image"] = id
	}
	return err
}

// createAfter creates the container once the one that is being removed, if any, has gone.
func (t *containerTask) createAfter(leaving gjson.Result) error {
	if leaving.Exists() {
		if err := t.engine.awaitRemoval(describe(leaving)); err != nil {
			return err
		}
	}
	return t.replace(gjson.Result{})
}

func (t *containerTask) replace(found gjson.Result) error {
	r, err := t.recipe(found)
	if err != nil {
		return err
	}
	old := describe(found)
	job := replace.Job{Create: func() error { return t.createOnNetworks(r) }}
	if t.wantsRunning() {
		job.Start = t.start
		if !t.attached() {
			job.Trial = t.trial()
		}
	}
	if err := t.slot.Replace(t.engine, old, job); err != nil {
		t.run = nil
		return err
	}
	t.watched = true
	if t.wantsRunning() && t.args.Bool("paused") {
		return t.engine.setPaused(&replace.Container{ID: t.engine.created}, true)
	}
	return nil
}

func (t *containerTask) createOnNetworks(r recipe) (err error) {
	if t.engine.created, err = t.create(t.name, r); err != nil || t.comparisons["networks"] != strictly {
		return err
	}
	// Leave the default bridge, unless it is listed.
	found, err := t.inspectContainer(t.engine.created)
	var todo work
	t.decideNetworks(&todo, found)
	for _, step := range todo.steps {
		if err == nil {
			err = step.do()
		}
	}
	return err
}

func (t *containerTask) attached() bool { return t.valueOf("detach") == false }

func (t *containerTask) start(c *replace.Container) (err error) {
	if t.attached() {
		if t.run, err = t.attach(c); err != nil {
			return err
		}
	}
	return t.engine.Start(c)
}

func (t *containerTask) startAndWatch(c *replace.Container, start func(*replace.Container) error) error {
	if err := start(c); err != nil || t.run != nil {
		return err
	}
	// It ran, whatever comes of it. Starting it by hand has reset its count of restarts.
	t.call.Result["changed"], t.watched, c.Restarts = true, true, 0
	return t.trial().Watch(t.engine, c)
}

func (t *containerTask) remove(found gjson.Result) error {
	c := describe(found)
	if c.Running {
		if err := t.engine.Stop(c); err != nil {
			return err
		}
	}
	return t.engine.Remove(c)
}

func (t *containerTask) update(found gjson.Result, mismatches []mismatch) error {
	request, host := object{}, found.Get("HostConfig")
	for _, m := range mismatches {
		path := strings.TrimPrefix(m.path, "HostConfig.")
		if strings.HasPrefix(path, "RestartPolicy.") {
			request["RestartPolicy"] = object{"Name": cmp.Or(t.args.String("restart_policy"), "no"), "MaximumRetryCount": t.args.Int("restart_retries")}
		} else {
			request[path] = asJSON(t.wanted).Get(m.path).Value()
		}
	}
	// The daemon refuses more memory than the old limit on memory and swap, which it had set to twice the memory.
	if memory := asJSON(request["Memory"]).Int(); memory > 0 && request["MemorySwap"] == nil {
		swap := host.Get("MemorySwap").Int()
		if !t.args.Has("memory_swap") && swap == 2*host.Get("Memory").Int() {
			swap = 2 * memory
		}
		request["MemorySwap"] = swap
	}
	_, err := t.post("/containers/"+idOf(found)+"/update", request)
	return err
}
