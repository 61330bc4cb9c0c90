package docker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host/journal"
	"gopack/internal/module"
	"gopack/internal/rollout/network"
)

type savedNetwork = network.Saved[docker.NetworkSpec, docker.Endpoint]

// networkTask is one run of docker_network.
type networkTask struct {
	*networkOptions
	call     *module.Call
	daemon   *docker.Client
	replacer network.Replacer[docker.NetworkSpec, docker.Endpoint]
	// found is the network as it was last seen, or nil.
	found *docker.Network
}

func runNetwork(call *module.Call, o *networkOptions) (err error) {
	if strings.TrimSpace(o.Name) != o.Name || o.Name == "" || strings.ContainsFunc(o.Name, unicode.IsControl) {
		// Docker would accept a line break, and then never find the network by its name.
		err := fmt.Errorf("%q cannot name a network: it is empty, holds a control character, or begins or ends with a space", o.Name)
		return o.refuseName(call, "network", o.Name, o.State, err)
	}
	t := &networkTask{networkOptions: o, call: call}
	if t.daemon, err = connect(call, o.Settings); err != nil {
		return err
	}
	if err := t.daemon.Require("1.47", "enable_ipv4"); err != nil && o.EnableIPv4 != nil {
		return err
	}
	if err := t.inspect(); err != nil {
		return err
	}
	if t.found != nil {
		// The task may have given its ID.
		t.Name = t.found.Name
	}
	t.replacer.Engine = networkEngine{t.daemon, t.Name}
	err = o.converge(call, "network", t.Name, t, t.replacer.Undoer(), connectionUndoer(t.daemon))
	if t.State == "present" {
		call.Result["network"] = orZero(t.found).JSON
	}
	return err
}

func (t *networkTask) inspect() (err error) {
	t.found, err = t.daemon.Network(t.Name)
	return err
}

// interrupted returns the undo of a replacement that release 0.1 began, or nil.
func (t *networkTask) interrupted() *converge.Undo {
	var old struct {
		Request docker.NetworkSpec
		Members map[string]docker.Endpoint
	}
	path := journal.ReadFormat1(t.call.Host, t.key("network", t.Name), ".json", &old)
	if path == "" {
		return nil
	}
	undo := t.replacer.Undoer().Saving(savedNetwork{Settings: old.Request, Members: old.Members})
	undo.OldFile = path
	return undo
}

func (t *networkTask) plan() (*converge.Change, error) {
	change := &converge.Change{Interrupted: t.interrupted()}
	if err := t.inspect(); err != nil || change.Interrupted != nil {
		return change, err
	}
	exists, wanted := t.found != nil, t.State == "present"
	if exists != wanted {
		change.Differences.Add("exists", exists, wanted)
	} else if wanted {
		change.Differences = t.compare(t.found.NetworkSpec)
	}
	switch {
	case !exists && wanted:
		change.Steps = append(change.Steps, step("create the network "+t.Name, func() error { return t.daemon.CreateNetwork(t.Name, t.spec) }))
	case !exists, len(change.Differences) == 0 && !t.Force:
	case slices.Contains([]string{"bridge", "host", "none"}, t.Name):
		return nil, fmt.Errorf("%s is one of Docker's own networks, and cannot be removed or changed", t.Name)
	case !wanted:
		change.Steps = append(change.Steps, step("remove the network "+t.Name, t.replacer.Remove))
	default:
		members, err := t.replacer.Engine.Members()
		if err != nil {
			return nil, err
		}
		t.warnOfLostMACs(members)
		old := savedNetwork{ID: t.found.ID, Settings: t.found.NetworkSpec, Members: members}
		change.Steps = append(change.Steps, withActionInError(t.replacer.Replace("replace the network "+t.Name, old, t.spec)))
	}
	if !wanted || len(t.Connected) == 0 {
		return change, nil
	}
	steps, err := t.planMembers(&change.Differences)
	addSeparately(change, steps)
	return change, err
}

// warnOfLostMACs names the members whose fixed MAC address the daemon will not give back.
// Inspect tells a fixed address from a random one only on a container's main network.
func (t *networkTask) warnOfLostMACs(members map[string]docker.Endpoint) {
	if !t.daemon.ConnectDropsMAC() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if c := t.daemon.ContainerWithMAC(name); c != nil && c.Config.MacAddress != "" && c.MainNetwork() == t.Name {
			t.call.Warn("The container %s loses its MAC address %s when the network %s is made again: keeping it needs Docker API 1.54. "+
				"Run the container's task again, which replaces it.", name, c.Config.MacAddress, t.Name)
		}
	}
}

// planMembers returns the steps that `connected` asks for.
func (t *networkTask) planMembers(differences *converge.Differences) (steps []converge.Step, err error) {
	listed := map[string]bool{}
	for _, name := range t.Connected {
		c, err := t.daemon.Container(name)
		if err != nil {
			return nil, err
		}
		if c == nil {
			t.call.Warn("There is no container %s to connect to %s.", name, t.Name)
			continue
		}
		if !listed[c.ID] && !c.IsOn(t.Name) {
			differences.Add("connected."+name, false, true)
			steps = append(steps, connectionOf(c, t.Name).step(t.daemon, "connect "+name+" to "+t.Name, &docker.Endpoint{}))
		}
		listed[c.ID] = true
	}
	if t.Appends || t.found == nil {
		return steps, nil
	}
	for _, id := range slices.Sorted(maps.Keys(t.found.Containers)) {
		// A swarm lists its load balancer here too, under an ID with a hyphen.
		if listed[id] || strings.Contains(id, "-") {
			continue
		}
		c, err := t.daemon.Container(id)
		if err != nil {
			return nil, err
		}
		// The network can list a container that the daemon has lost. A forced disconnect by name clears that entry.
		name := t.found.Containers[id].Name
		action := "disconnect " + name + " from " + t.Name
		disconnect := step(action, func() error { return t.daemon.Disconnect(t.Name, name) })
		if c != nil && c.IsOn(t.Name) {
			disconnect = connectionOf(c, t.Name).step(t.daemon, action, nil)
		}
		differences.Add("connected."+name, true, false)
		steps = append(steps, disconnect)
	}
	return steps, nil
}
