package container

import (
	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	rollout "gopack/internal/rollout/container"
	"gopack/modules/podman/quadlet"
)

// conversion is what the journal holds while a Quadlet's service takes the place of a plain container.
type conversion struct {
	Old           *rollout.Container
	Path, Service string
}

// convertToQuadlet sets a plain container aside while the service starts. The service would remove it otherwise.
func (t *task) convertToQuadlet(service quadlet.Rollout) error {
	_, err := t.call.Converge(t.resource(func() (*converge.Change, error) {
		if !t.Recreate {
			return nil, nil
		}
		container, err := t.inspect()
		if container == nil || container.Config.Labels[podman.UnitLabel] != "" {
			return nil, err
		}
		d := &decision{observation: observation{container: container}, action: replace}
		if err := t.checkReplacementIsSafe(d); err != nil {
			return nil, err
		}
		old, replacer := t.describeOld(d), t.replacer(true)
		// The service's start is the trial. It is saved with the old container, for the run after a kill.
		trial := replacer.Trial
		replacer.Trial = rollout.Trial{}
		step := replacer.Step("", old, rollout.Job{CreateStarts: true, Create: func() error { return service.Run(false) }})
		old.Trial, step.Undo = trial, t.conversionUndoer().Saving(conversion{old, service.Path, service.Service})
		return &converge.Change{Steps: []converge.Step{step}}, nil
	}))
	return err
}

func (t *task) conversionUndoer() converge.Undoer[conversion] {
	plain := t.replacementUndoer()
	return converge.Undoer[conversion]{
		Kind:    "podman-to-quadlet",
		CleanUp: func(saved conversion) error { return plain.CleanUp(saved.Old) },
		Worked: func(saved conversion) (bool, error) {
			if err := quadlet.Recover(t.call, saved.Path); err != nil {
				return false, err
			}
			return plain.Worked(saved.Old)
		},
		Undo: func(saved conversion) (string, error) {
			// If the file was there before, its service may still be restarting, and would remove the old container.
			_, running, err := t.services.Status(saved.Service)
			if running && saved.Service != saved.Old.Supervisor {
				err = t.services.Stop(saved.Service)
			}
			if err != nil {
				return "", err
			}
			return plain.Undo(saved.Old)
		},
	}
}
