package replace

import (
	"errors"
	"fmt"
)

// Job describes the container that is to take a Slot.
type Job struct {
	// Create makes the new container under the real name, without starting it. The image is already there.
	Create func() error
	// Check, unless nil, may refuse the new container while the old one still runs.
	Check func(*Container) error
	// Start, unless nil, starts the new container, which then has to pass the Trial.
	Start func(*Container) error
	// CreateStarts reports that Create also starts the container, so the old one has to stop before it.
	CreateStarts bool
	Trial        Trial
}

// NotRestoredError reports a failure after which the host is not as it was: the task has changed it.
type NotRestoredError struct{ error }

func (e NotRestoredError) Unwrap() error { return e.error }

// LeftChanges reports whether err is, or wraps, a NotRestoredError.
func LeftChanges(err error) bool { return errors.As(err, &NotRestoredError{}) }

// Replace puts the job's container in the place of old, which is nil if there is none.
// After a failure the new container is gone and old is back, in its former state.
func (s *Slot) Replace(engine Engine, old *Container, job Job) error {
	if old != nil {
		if err := s.remember(old); err != nil {
			return fmt.Errorf("cannot note the state of %s before replacing it: %w", s.Name, err)
		}
	}
	if cause := s.try(engine, old, job); cause != nil {
		return s.fail(engine, old, cause)
	}
	if old == nil {
		return nil
	}
	if err := s.finish(engine, old); err != nil {
		return NotRestoredError{err}
	}
	return nil
}

func (s *Slot) try(engine Engine, old *Container, job Job) error {
	toStop := old != nil && old.Running
	if toStop && old.Supervisor != "" {
		if err := engine.Stop(old); err != nil {
			return fmt.Errorf("cannot stop %s, which runs %s: %w", old.Supervisor, s.Name, err)
		}
		toStop = false
	}
	if old != nil {
		if err := s.moveAside(engine, old); err != nil {
			return fmt.Errorf("cannot move the old container %s aside: %w", s.Name, err)
		}
	}
	if toStop && job.CreateStarts {
		if err := engine.Stop(old); err != nil {
			return fmt.Errorf("cannot stop the old container %s: %w", s.Name, err)
		}
		toStop = false
	}
	if err := job.Create(); err != nil {
		return fmt.Errorf("cannot create the container %s: %w", s.Name, err)
	}
	created, err := engine.Inspect(s.Name)
	if err != nil {
		return err
	}
	if created == nil && job.CreateStarts {
		// It has already ended and removed itself.
		return nil
	}
	if created == nil {
		return fmt.Errorf("the container %s is missing just after it was created", s.Name)
	}
	if job.Check != nil {
		if err := job.Check(created); err != nil {
			return fmt.Errorf("cannot start the container %s: %w", s.Name, err)
		}
	}
	if toStop {
		if err := engine.Stop(old); err != nil {
			return fmt.Errorf("cannot stop the old container %s: %w", s.Name, err)
		}
	}
	if job.CreateStarts {
		return job.Trial.Watch(engine, created)
	}
	if job.Start == nil {
		return nil
	}
	if err := job.Start(created); err != nil {
		return fmt.Errorf("cannot start the container %s: %w", s.Name, err)
	}
	return job.Trial.Watch(engine, created)
}

func (s *Slot) moveAside(engine Engine, old *Container) error {
	if old.Supervisor != "" {
		// The service may have removed it on stopping.
		if left, err := engine.Inspect(old.ID); left == nil {
			return err
		}
	}
	return engine.Rename(old, BackupName(s.Name))
}

func (s *Slot) finish(engine Engine, old *Container) error {
	if err := engine.Remove(old); err != nil {
		return fmt.Errorf("the new container %s is in place, but the old one, %s, cannot be removed: %w",
			s.Name, BackupName(s.Name), err)
	}
	s.forget()
	return nil
}

func (s *Slot) fail(engine Engine, old *Container, cause error) error {
	if err := s.undo(engine, old); err != nil {
		return NotRestoredError{fmt.Errorf("%w\nUndoing this failed too, and the next run will try again: %w", cause, err)}
	}
	if old == nil {
		return cause
	}
	if now, _ := engine.Inspect(s.Name); now != nil && now.ID != old.ID {
		return NotRestoredError{fmt.Errorf("%w\nThe old container removed itself on stopping, and was made again as it had been", cause)}
	}
	return fmt.Errorf("%w\nThe old container is back as it was", cause)
}

// undo removes the new container and brings old back. It can be repeated after a kill at any point.
func (s *Slot) undo(engine Engine, old *Container) error {
	current, err := engine.Inspect(s.Name)
	if err != nil {
		return err
	}
	if current != nil && (old == nil || current.ID != old.ID) {
		if err := engine.Remove(current); err != nil {
			return err
		}
	}
	if old == nil {
		return nil
	}
	left, err := engine.Inspect(old.ID)
	if err != nil {
		return err
	}
	if left != nil && left.Name != s.Name {
		if err := engine.Rename(left, s.Name); err != nil {
			return err
		}
	}
	switch {
	case left == nil && old.Ephemeral && old.Running:
		err = engine.Revive(old)
	case left != nil && old.Running && !left.Running:
		err = engine.Start(old)
	}
	if err != nil {
		return notStartedError{err}
	}
	s.forget()
	return nil
}

// notStartedError reports an undo that has done all but start the old container.
type notStartedError struct{ error }

func (e notStartedError) Unwrap() error { return e.error }
