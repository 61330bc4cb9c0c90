// Package lxd holds the modules for LXD and Incus. They use the REST API, and need no lxc program.
package lxd

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
)

const (
	present = "present"
	absent  = "absent"
)

// mostAttempts limits how often an update is tried while others keep changing its object.
const mostAttempts = 10

// task is one run of a module against a server.
type task struct {
	*module.Call
	// kind and name say what the task is about, as in "profile" and "web".
	kind, name string
	// fullName is optional. It is NAME or REMOTE:NAME, from which connect sets name.
	fullName *string
	// slashes allows them in the name, as an image's alias needs.
	slashes bool
	// project is optional. The default is the remote's.
	project string
	// target is optional. It names a cluster member.
	target string
	// undoers are those of the task's kind of resource.
	undoers []converge.AnyUndoer
	client  *lxd.Client
	// oldState is the state before the first step. It stays so if the task has to plan again half-way.
	oldState string
	stepDone bool
	// waited reports that the operations of others on the instance have been waited for.
	waited bool
}

// run connects to the server and carries out the plan.
func (t *task) run(server *serverOptions, plan converge.Plan) error {
	var outcome converge.Outcome
	err := t.connect(server)
	// In check mode, a client that has yet to enrol cannot look at anything.
	if err == nil && t.client.Trusted() {
		outcome, err = t.Converge(t.resource(plan))
	}
	t.Result["actions"] = append([]string{}, outcome.Actions...)
	return err
}

// runToState is run for a module that returns old_state. To it, a name that nothing can have is absent.
func (t *task) runToState(server *serverOptions, state string, plan converge.Plan) error {
	err := t.run(server, plan)
	if errors.Is(err, lxd.ErrBadName) && state == absent {
		t.oldState, err = absent, nil
	}
	if t.oldState != "" {
		t.Result["old_state"] = t.oldState
	}
	return err
}

// setOldPresence is setOldState for what is either present or absent.
func (t *task) setOldPresence(exists bool) {
	if exists {
		t.setOldState(present)
	} else {
		t.setOldState(absent)
	}
}

func (t *task) setOldState(state string) {
	if !t.stepDone {
		t.oldState = state
	}
}

// resource has a lock that keeps out other runs on this machine. ETags catch the runs on other machines.
func (t *task) resource(plan converge.Plan) converge.Resource {
	server := cmp.Or(t.client.Info.Environment.CertificateFingerprint, t.client.Address)
	project := cmp.Or(t.client.Project, "default")
	// The lock's file is the one that release 0.1 uses, so that the two wait for each other.
	dir, exists := t.Host.RuntimeDir()
	if !exists {
		dir = t.Host.TempDir()
	}
	sum := sha256.Sum256(fmt.Appendln(nil, t.Host.UID, server, project, t.kind, t.name))
	return converge.Resource{
		Kind: t.kind, Name: t.name, Plan: plan, Undoers: t.undoers,
		Scope:    fmt.Sprintf("lxd %s %s %s", server, project, t.kind),
		LockFile: filepath.Join(dir, fmt.Sprintf("gopack-lxd-%x.lock", sum[:12])),
	}
}

// add appends a step that makes a request. If the request loses a race for an ETag, the runner plans again.
func (t *task) add(change *converge.Change, action string, request func() error) {
	change.Add(action, func() error {
		err := request()
		if lxd.IsStale(err) {
			err = fmt.Errorf("%w: %w", converge.ErrStale, err)
		}
		if errors.Is(err, converge.ErrUnchanged) {
			return err
		}
		t.stepDone = t.stepDone || err == nil
		return t.failure(action, err)
	})
}

// failure adds to an error what was being done, to what and where. It returns nil for nil.
func (t *task) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on %s at %s: %s failed: %w", strings.TrimSpace(t.kind+" "+t.name), t.client.Kind().Product(), t.client.Address, action, err)
}

// lookUp reads a member of a collection, and returns nil if there is none.
func lookUp[T any](t *task, collection lxd.Collection[T], name string) (member *T, etag string, err error) {
	member, etag, err = collection.Get(name)
	return member, etag, t.failure("reading", lxd.IgnoreNotFound(err))
}
