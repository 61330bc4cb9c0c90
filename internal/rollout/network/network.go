// Package network replaces a network, which no engine can edit. Its containers move to the
// new network. If that fails or is killed, the old network comes back with its containers.
package network

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
)

// Engine works on the network of one name. S is what it takes to create a network, and M is one container's place on it.
type Engine[S, M any] interface {
	// ID returns a text that tells this network from an earlier one of the same name, or "" if there is no network.
	ID() (string, error)
	// Members returns the connected containers by name, stopped ones too.
	Members() (map[string]M, error)
	Create(settings S) error
	Remove() error
	// Connect connects those of the members that still exist and are not connected. It goes on after a failure.
	Connect(members map[string]M) error
	Disconnect(container string) error
}

// Saved is what it takes to put a network back. With no ID, Undo replaces whatever network has the name.
type Saved[S, M any] struct {
	ID       string
	Settings S
	Members  map[string]M
	// Wanted is optional. With it, the run after a kill first tries to finish the replacement.
	Wanted *S `json:",omitempty"`
}

// Replacer serves one task.
type Replacer[S, M any] struct {
	Engine Engine[S, M]
	// began tells this task's own rollback from the recovery of an earlier run.
	began bool
}

// Replace returns the step that replaces the old network, and connects its members to the new one.
func (r *Replacer[S, M]) Replace(action string, old Saved[S, M], wanted S) converge.Step {
	return r.ReplaceBy(action, old, func() error { return r.Engine.Create(wanted) })
}

// ReplaceBy is Replace for a network that is made in another way, such as by a service.
func (r *Replacer[S, M]) ReplaceBy(action string, old Saved[S, M], create func() error) converge.Step {
	return converge.Step{Action: action, Undo: r.Undoer().Saving(old), Do: func() error {
		r.began = true
		if err := r.remove(old.Members); err != nil {
			return err
		}
		if err := create(); err != nil {
			return err
		}
		return r.Engine.Connect(old.Members)
	}}
}

// Remove disconnects the members and removes the network. If that fails, it connects them again.
func (r *Replacer[S, M]) Remove() error {
	members, err := r.Engine.Members()
	if err != nil {
		return err
	}
	if err := r.remove(members); err != nil {
		return errors.Join(err, converge.LeftChanged(r.Engine.Connect(members)))
	}
	return nil
}

// remove disconnects stopped containers too, because they cannot start once their network is gone.
func (r *Replacer[S, M]) remove(members map[string]M) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := r.Engine.Disconnect(name); err != nil {
			return err
		}
	}
	return r.Engine.Remove()
}

func (r *Replacer[S, M]) create(settings S, members map[string]M) error {
	if err := r.Engine.Create(settings); err != nil {
		return err
	}
	return r.Engine.Connect(members)
}

// Undoer takes a replacement back.
func (r *Replacer[S, M]) Undoer() converge.Undoer[Saved[S, M]] {
	return converge.Undoer[Saved[S, M]]{Kind: "network", Undo: r.undo, Worked: r.finish}
}

func (r *Replacer[S, M]) undo(old Saved[S, M]) (string, error) {
	id, err := r.Engine.ID()
	if err != nil {
		return "", err
	}
	if err = r.restore(id, old); err != nil && !r.began {
		// A recovery gives up, because a network that can no longer be made would otherwise block every later task.
		return "", converge.LeftChanged(fmt.Errorf("cannot bring back the old network, whose containers were [%s]: %w",
			strings.Join(slices.Sorted(maps.Keys(old.Members)), ", "), err))
	}
	return "The old network is back, with its containers and its old settings", err
}

// restore brings back old in place of the network with this ID.
func (r *Replacer[S, M]) restore(id string, old Saved[S, M]) error {
	switch id {
	case "":
		return r.create(old.Settings, old.Members)
	case old.ID:
		return r.Engine.Connect(old.Members)
	}
	members, err := r.Engine.Members()
	if err == nil {
		err = r.remove(members)
	}
	if err != nil {
		return err
	}
	// A container that has joined since an earlier run was killed stays a member.
	all := map[string]M{}
	maps.Copy(all, members)
	maps.Copy(all, old.Members)
	return r.create(old.Settings, all)
}

// finish completes a replacement that was killed, and reports whether that worked. If not, the replacement is undone.
func (r *Replacer[S, M]) finish(old Saved[S, M]) (bool, error) {
	if old.Wanted == nil {
		return false, nil
	}
	id, err := r.Engine.ID()
	if err != nil {
		return false, err
	}
	if id != "" && id != old.ID {
		return r.Engine.Connect(old.Members) == nil, nil
	}
	if id != "" {
		members, err := r.Engine.Members()
		// A container that has joined since the kill is left connected, so the removal fails.
		maps.DeleteFunc(members, func(name string, _ M) bool { _, saved := old.Members[name]; return !saved })
		if err != nil || r.remove(members) != nil {
			return false, err
		}
	}
	return r.create(*old.Wanted, old.Members) == nil, nil
}
