package lxd

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	thehost "gopack/internal/host"

	"gopack/internal/host/safefile"
	"gopack/internal/lxdapi"
	"gopack/internal/module"
)

// task is one run of a module against a server.
type task struct {
	*module.Call
	client *lxdapi.Client
	// kind and name say what the task is about, as in "profile" and "web".
	kind, name string
}

// step is one request that changes something. Its action is its name in the result.
type step struct {
	action string
	do     func() error
}

// change is what a look at the server calls for.
type change struct {
	steps []step
	diff  module.Diff
	// settle, unless nil, waits for what the server is already doing to the thing.
	settle func() error
	// finish, unless nil, follows the steps, be there none.
	finish func() error
}

func (c *change) add(action string, do func() error) { c.steps = append(c.steps, step{action, do}) }

type observer func(*task) (*change, error)

// planOnServer is the Plan of every module that works on a server.
func planOnServer(call *module.Call, kind, project string, observe observer) (*module.Plan, error) {
	endpoint, name, err := findServer(call, project)
	// A client's name is free text, so one that we cannot look up may still be trusted.
	if errors.Is(err, lxdapi.ErrBadName) && call.Args.String("state") == absent && kind != "client" {
		call.Result["actions"], call.Result["old_state"] = []string{}, absent
		return &module.Plan{}, nil
	}
	if err != nil {
		return nil, err
	}
	client, err := endpoint.Connect(call.Context)
	if err != nil {
		return nil, err
	}
	traceRequests(call, client)
	t := &task{Call: call, client: client, kind: kind, name: name}
	plan := &module.Plan{}
	call.Result["actions"] = []string{}
	if !client.Trusted() && filled(call.Args, "trust_password") {
		if call.Check {
			call.Warn("LXD does not trust this client yet, so check mode cannot look at the %s.", kind)
		}
		plan.Changed, plan.Apply = true, func() error {
			if err := client.Enrol(call.Args.String("trust_password"), false); err != nil {
				return err
			}
			call.Result["changed"] = true
			return t.converge(plan, observe)
		}
		return plan, nil
	}
	if err := client.RequireTrust(); err != nil {
		return nil, err
	}
	due, err := observe(t)
	if err != nil {
		return nil, err
	}
	plan.Changed, plan.Diffs = len(due.steps) > 0, []module.Diff{due.diff}
	plan.Apply = func() error {
		if plan.Changed {
			return t.converge(plan, observe)
		}
		safefile.RemoveAbandoned(t.lockPath()) // A run may have been killed at its very end.
		return t.run(due)
	}
	if call.Check {
		for _, step := range due.steps {
			t.note(step.action)
		}
	}
	return plan, nil
}

func (t *task) note(action string) {
	t.Result["actions"], t.Result["changed"] = append(t.Result["actions"].([]string), action), true
}

// converge looks again and applies. A lock keeps out other runs on this machine, and ETags catch those elsewhere.
func (t *task) converge(plan *module.Plan, observe observer) error {
	lock, err := safefile.Acquire(t.lockPath(), 12*lockPatience)
	if err != nil {
		return err
	}
	defer lock.Release()
	plan.Changed = false
	const attempts = 10
	for attempt := 1; ; attempt++ {
		due, err := observe(t)
		if err == nil && due.settle != nil {
			if err = due.settle(); err == nil {
				due, err = observe(t)
			}
		}
		if err != nil {
			return err
		}
		plan.Diffs = []module.Diff{due.diff}
		if err = t.run(due); !lxdapi.IsStale(err) || attempt == attempts {
			return err
		}
	}
}

func (t *task) run(due *change) error {
	for _, step := range due.steps {
		if err := step.do(); err != nil {
			return t.failure(step.action, err)
		}
		t.note(step.action)
	}
	if due.finish == nil {
		return nil
	}
	return due.finish()
}

func (t *task) failure(action string, err error) error {
	return fmt.Errorf("%s %s on LXD at %s: %s failed: %w", t.kind, t.name, t.client.Address, action, err)
}

func (t *task) lockPath() string {
	dir, exists := thehost.TODO().RuntimeDir()
	if !exists {
		dir = os.TempDir()
	}
	server := cmp.Or(t.client.Info.Environment.CertificateFingerprint, t.client.Address)
	sum := sha256.Sum256(fmt.Appendln(nil, os.Geteuid(), server, cmp.Or(t.client.Project, "default"), t.kind, t.name))
	return filepath.Join(dir, fmt.Sprintf("gopack-lxd-%x.lock", sum[:12]))
}

// lookUp reads an object, and returns nil if there is none.
func lookUp[T any](t *task, path string) (object *T, etag string, err error) {
	object = new(T)
	if etag, err = t.client.Get(path, object); lxdapi.IsNotFound(err) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", t.failure("reading", err)
	}
	return object, etag, nil
}
