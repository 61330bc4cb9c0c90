// Package podmantest is a scripted Podman for quick tests. It keeps containers and pods in memory.
//
// A container whose command is /nowhere cannot start, and one whose command is `crash` ends at once with status 3.
// A health check passes only if it is `true`. A pod whose host name is `broken` cannot start.
package podmantest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/modules/podman/grammar"
)

// Podman holds what exists. A test may change it between tasks.
type Podman struct {
	Containers []*podman.Container
	Pods       []*podman.Pod
	// Images holds the IDs of the local images by name, and Registry those that a pull brings.
	Images, Registry map[string]string

	host  *hosttest.Host
	mutex sync.Mutex
	made  int
}

// New scripts `podman` on the host. It has the image localhost/bb.
func New(h *hosttest.Host) *Podman {
	p := &Podman{host: h, Images: map[string]string{"localhost/bb:latest": "image-1"}, Registry: map[string]string{}}
	h.Script("podman", p.Run)
	h.Answer("podman --version", "podman version 5.8.2")
	h.Answer("podman logs", "last words")
	return p
}

// Container returns the container with this name or ID, or nil.
func (p *Podman) Container(name string) *podman.Container {
	return first(p.Containers, func(c *podman.Container) bool { return c.Name == name || c.ID == name })
}

// Pod returns the pod with this name or ID, or nil.
func (p *Podman) Pod(name string) *podman.Pod {
	return first(p.Pods, func(pod *podman.Pod) bool { return pod.Name == name || pod.ID == name })
}

func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// Do runs a command, given as words with spaces between them, as a user would by hand.
func (p *Podman) Do(words string) {
	p.host.T.Helper()
	if output := p.Run(host.Command{Argv: strings.Fields("podman " + words)}); output.Status != 0 {
		p.host.T.Fatalf("podman %s: %s", words, output.Stderr)
	}
}

// KillAfter ends the task once, just after the first command that begins with these words.
func (p *Podman) KillAfter(words string) {
	var once sync.Once
	p.host.Script("podman "+words, func(command host.Command) host.Output {
		output := p.Run(command)
		once.Do(hosttest.Kill)
		return output
	})
}

// Run is the script.
func (p *Podman) Run(command host.Command) host.Output {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	args := command.Argv[1:]
	last := args[len(args)-1]
	switch subcommand := strings.Join(podman.Subcommand(args), " "); {
	case podman.Verb(args) == "inspect":
		return p.inspect(args[0], args[slices.Index(args, "--")+1:])
	case subcommand == "ps":
		var ids []string
		for _, c := range p.Containers {
			if suffix, filtered := strings.CutPrefix(last, "name="); !filtered {
				ids = append(ids, c.ID)
			} else if strings.HasSuffix(c.Name+"$", suffix) {
				ids = append(ids, c.Name)
			}
		}
		return host.Output{Stdout: strings.Join(ids, "\n")}
	case subcommand == "image pull" && p.Registry[last] == "":
		return failure("manifest unknown")
	case subcommand == "image pull":
		p.Images[last] = p.Registry[last]
		return host.Output{}
	case subcommand == "run" || podman.Verb(args) == "create":
		return p.create(command.Argv)
	case args[0] == "pod":
		return p.changePod(args[1], p.Pod(last))
	case subcommand == "rename":
		p.Container(args[1]).Name = last
		return host.Output{}
	}
	return p.change(args[0], p.Container(last))
}

func failure(reason string) host.Output { return host.Output{Status: 125, Stderr: "Error: " + reason} }

func (p *Podman) inspect(kind string, names []string) (output host.Output) {
	found := []any{}
	for _, name := range names {
		if c := p.Container(name); c != nil && (kind == "inspect" || kind == "container") {
			found = append(found, c)
		} else if id := p.imageID(name); id != "" && (kind == "inspect" || kind == "image") {
			found = append(found, map[string]any{"Id": id, "RepoTags": []string{name}, "RootFS": struct{}{}})
		} else if pod := p.Pod(name); pod != nil && kind == "pod" {
			found = append(found, p.withContainers(pod))
		} else {
			output = failure("no such object: " + name)
		}
	}
	encoded, _ := json.Marshal(found)
	output.Stdout = string(encoded)
	return output
}

func (p *Podman) withContainers(pod *podman.Pod) *podman.Pod {
	pod.Containers = nil
	for _, c := range p.Containers {
		if c.Pod == pod.ID {
			pod.Containers = append(pod.Containers, struct{ ID, Name, State string }{c.ID, c.Name, c.State.Status})
		}
	}
	return pod
}

func (p *Podman) imageID(name string) string { return cmp.Or(p.Images[name], p.Images[name+":latest"]) }

func (p *Podman) newID() string {
	p.made++
	return fmt.Sprintf("id%010d", p.made)
}

func (p *Podman) create(argv []string) host.Output {
	command, err := grammar.Parse(argv)
	if err != nil {
		return failure(err.Error())
	}
	name := command.Last("name")
	if p.Container(name) != nil && !command.Pod || p.Pod(name) != nil && command.Pod {
		return failure("that name is already in use")
	}
	c := &podman.Container{ID: p.newID(), Name: name, Created: p.host.Now(), State: podman.ContainerState{Status: "created"}}
	c.HostConfig.PortBindings = podman.PortBindings{}
	for _, mapping := range command.Values["publish"] {
		outside, inside, _ := strings.Cut(mapping, ":")
		c.HostConfig.PortBindings[inside+"/tcp"] = []struct{ HostIP, HostPort string }{{"", outside}}
	}
	if command.Pod {
		pod := &podman.Pod{ID: p.newID(), Name: name, State: "Created", CreateCommand: argv, Hostname: command.Last("hostname"), InfraContainerID: c.ID}
		c.Name, c.Pod = pod.ID+"-infra", pod.ID
		p.Pods, p.Containers = append(p.Pods, pod), append(p.Containers, c)
		return host.Output{Stdout: pod.ID + "\n"}
	}
	podName, isNew := strings.CutPrefix(command.Last("pod"), "new:")
	if isNew {
		p.create([]string{"podman", "pod", "create", "--name", podName})
	}
	if pod := p.Pod(podName); pod != nil {
		c.Pod = pod.ID
	}
	if required := p.Container(command.Last("requires")); required != nil {
		c.Dependencies = []string{required.ID}
	}
	c.Image, c.ImageName = p.imageID(command.Image), command.Image
	c.Config.CreateCommand, c.Config.Cmd, c.Config.Env = argv, command.Args, command.Values["env"]
	c.Config.Healthcheck.Test, c.HostConfig.AutoRemove = command.Values["health-cmd"], command.On("rm")
	p.Containers = append(p.Containers, c)
	if argv[command.Subcommand] == "run" {
		return p.change("start", c)
	}
	return host.Output{Stdout: c.ID + "\n"}
}

func (p *Podman) change(verb string, c *podman.Container) host.Output {
	status, known := map[string]string{
		"start": "running", "restart": "running", "unpause": "running", "pause": "paused", "stop": "exited", "kill": "exited", "rm": "",
	}[verb]
	switch {
	case c == nil:
		return failure("no such container")
	case verb == "healthcheck":
		c.State.Health.Status = map[bool]string{true: "healthy", false: "unhealthy"}[c.Config.Healthcheck.Test[0] == "true"]
		return host.Output{}
	case !known:
		p.host.T.Errorf("the scripted Podman cannot %s", verb)
	case status == "running" && slices.Contains(c.Config.Cmd, "/nowhere"):
		return failure("executable file `/nowhere` not found")
	case status == "running" && slices.Contains(c.Config.Cmd, "crash"):
		status, c.State.ExitCode = "exited", 3
	}
	c.State.Status, c.State.Running, c.State.Paused, c.State.StartedAt = status, status == "running", status == "paused", p.host.Now()
	if verb == "rm" || status == "exited" && c.HostConfig.AutoRemove {
		p.Containers = slices.DeleteFunc(p.Containers, func(other *podman.Container) bool {
			return other == c || slices.Contains(other.Dependencies, c.ID)
		})
	}
	return host.Output{Stdout: c.ID + "\n"}
}

func (p *Podman) changePod(verb string, pod *podman.Pod) host.Output {
	if pod == nil {
		return failure("no such pod")
	}
	if verb == "start" && pod.Hostname == "broken" {
		return failure("the pod cannot start")
	}
	for _, member := range p.withContainers(pod).Containers {
		if output := p.change(verb, p.Container(member.ID)); output.Status != 0 {
			return output
		}
	}
	pod.State = cmp.Or(map[string]string{"pause": "Paused", "stop": "Exited", "kill": "Exited"}[verb], "Running")
	if verb == "rm" {
		p.Pods = slices.DeleteFunc(p.Pods, func(other *podman.Pod) bool { return other == pod })
	}
	return host.Output{}
}
