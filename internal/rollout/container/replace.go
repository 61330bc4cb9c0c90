package container

import (
	"errors"
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/host"
)

// Replacer replaces the container that has one name on one engine.
type Replacer struct {
	Host   *host.Host
	Engine Engine
	Name   string
	// Trial is what a new container has to pass once it is started.
	Trial Trial
	// HidesStopping reports an engine that goes on with a stop after we are killed, and does not show that it does.
	HidesStopping bool
}

// Job describes the new container.
type Job struct {
	// Create makes the new container under the real name, without starting it. The image is already there.
	Create func() error
	// Check is optional. It may refuse the new container while the old one still runs.
	Check func(*Container) error
	// Start is optional. It starts the new container, which then has to pass the trial.
	Start func(*Container) error
	// CreateStarts reports that Create also starts the container, so the old one has to stop before it.
	CreateStarts bool
}

// Step returns the step that puts the job's container in the place of old, which is nil if there is none.
// After a failure the new container is gone and old is back, in its former state. The resource must list Undoer.
func (r Replacer) Step(action string, old *Container, job Job) converge.Step {
	if old != nil {
		old.Trial = r.Trial
	}
	return converge.Step{Action: action, Undo: r.Undoer().Saving(old), Do: func() error { return r.replace(old, job) }}
}

func (r Replacer) replace(old *Container, job Job) error {
	mustStop := old != nil && old.Running
	stopOld := func() error {
		if mustStop {
			mustStop = false
			if err := r.Engine.Stop(old); err != nil {
				return fmt.Errorf("cannot stop the old container %s: %w", r.Name, err)
			}
		}
		return nil
	}
	if mustStop && old.Supervisor != "" {
		if err := stopOld(); err != nil {
			return err
		}
	}
	if err := r.moveAside(old); err != nil {
		return fmt.Errorf("cannot move the old container %s aside: %w", r.Name, err)
	}
	if job.CreateStarts {
		if err := stopOld(); err != nil {
			return err
		}
	}
	created, err := r.create(job)
	if err != nil || created == nil {
		return err
	}
	if err := stopOld(); err != nil || (job.Start == nil && !job.CreateStarts) {
		return err
	}
	if setter, can := r.Engine.(RestartSetter); can && old != nil && old.AlwaysRestarts {
		if err := setter.SetAlwaysRestarts(old, false); err != nil {
			return fmt.Errorf("cannot keep the old container %s from restarting: %w", r.Name, err)
		}
	}
	if !job.CreateStarts {
		if err := job.Start(created); err != nil {
			return fmt.Errorf("cannot start the container %s: %w", r.Name, err)
		}
	}
	return r.Trial.Watch(r.Host, r.Engine, created)
}

func (r Replacer) moveAside(old *Container) error {
	if old == nil {
		return nil
	}
	if old.Supervisor != "" {
		// The service may have removed it on stopping.
		if left, err := r.Engine.Inspect(old.ID); left == nil {
			return err
		}
	}
	return r.Engine.Rename(old, BackupName(r.Name))
}

// create returns nil for a container that has already run, ended and removed itself.
func (r Replacer) create(job Job) (*Container, error) {
	if err := job.Create(); err != nil {
		return nil, fmt.Errorf("cannot create the container %s: %w", r.Name, err)
	}
	created, err := r.Engine.Inspect(r.Name)
	switch {
	case err != nil || (created == nil && job.CreateStarts):
		return nil, err
	case created == nil:
		return nil, errors.New("the container " + r.Name + " is missing just after it was created")
	case job.Check != nil:
		if err := job.Check(created); err != nil {
			return nil, fmt.Errorf("cannot start the container %s: %w", r.Name, err)
		}
	}
	return created, nil
}
