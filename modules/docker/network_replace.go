package docker

import (
	"errors"
	"fmt"

	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"

	"gopack/internal/replace"
)

// networkNote is what it takes to put a network back. It is on disk while the network is being replaced.
type networkNote struct {
	Request object
	Members map[string]object
}

// members returns the settings of each container on the network, running or not.
func (t *networkTask) members() (map[string]object, error) {
	names, err := t.containersWith("network", t.name)
	if err != nil {
		return nil, err
	}
	members := map[string]object{}
	for _, name := range names {
		container, err := t.inspectContainer(name)
		if err != nil {
			return nil, err
		}
		if endpoint, joined := endpointsOf(container)[t.name]; joined {
			members[name] = endpoint
		}
	}
	return members, nil
}

// warnOfLostMACs names the members whose fixed MAC address the daemon will not give back.
// Inspect tells a fixed address from a random one only on a container's main network.
func (t *networkTask) warnOfLostMACs() error {
	if !t.connectingDropsMAC() {
		return nil
	}
	names, err := t.containersWith("network", t.name)
	for _, name := range names {
		container, err := t.inspectOnAPI151(name)
		if mac := container.Get("Config.MacAddress").Str; err == nil && mac != "" && mainNetwork(container) == t.name {
			t.call.Warn("The container %s loses its MAC address %s when the network %s is made again: keeping it needs Docker API 1.54. "+
				"Run the container's task again, which replaces it.", name, mac, t.name)
		}
	}
	return err
}

// remove disconnects stopped containers too, which could not start with their network gone.
func (t *networkTask) remove() error {
	members, err := t.members()
	if err != nil {
		return err
	}
	for name := range members {
		if err == nil {
			err = t.leave(t.name, name)
		}
	}
	if err == nil {
		_, err = ask(t.daemon, t.api.NetworkRemove, t.name, client.NetworkRemoveOptions{})
	}
	if err != nil {
		return errors.Join(err, t.joinAll(members))
	}
	return nil
}

func (t *networkTask) replace(old gjson.Result) error {
	members, err := t.members()
	if err != nil {
		return err
	}
	note := networkNote{Request: object{"CheckDuplicate": true}, Members: members}
	for _, key := range []string{"Name", "Driver", "Scope", "EnableIPv4", "EnableIPv6", "IPAM", "Internal",
		"Attachable", "Ingress", "ConfigOnly", "ConfigFrom", "Options", "Labels"} {
		note.Request[key] = verbatim(old.Get(key))
	}
	if err := t.slot.Note(note); err != nil {
		return err
	}
	if err = t.remove(); err != nil {
		t.slot.Forget()
		return err
	}
	if err = t.create(t.request, members); err == nil {
		t.slot.Forget()
		return nil
	}
	if undoErr := t.restore(note); undoErr != nil {
		t.call.Result["changed"] = true
		return fmt.Errorf("%w\nUndoing this failed too, and the next run will try again: %w", err, undoErr)
	}
	return fmt.Errorf("%w\nThe old network is back, with its containers", err)
}

// restore brings back the noted network in place of whatever has its name. It can be repeated.
func (t *networkTask) restore(note networkNote) error {
	found, err := t.inspectNetwork(t.name)
	if err == nil && found.Exists() {
		err = t.remove()
	}
	if err == nil {
		err = t.create(note.Request, note.Members)
	}
	if err == nil {
		t.slot.Forget()
	}
	return err
}

// recover undoes a replacement that was killed.
func (t *networkTask) recover(slot *replace.Slot) (changed bool, err error) {
	t.slot = slot
	var note networkNote
	if !slot.Noted(&note) {
		return false, nil
	}
	if t.call.Args.String("state") == "absent" {
		slot.Forget()
		return false, nil
	}
	if err := t.restore(note); err != nil {
		// Keeping a note that cannot be honoured would fail every later run.
		slot.Forget()
		return true, fmt.Errorf("an earlier run was stopped while it replaced the network %s, and cannot be undone: %w", t.name, err)
	}
	return true, nil
}
