package unit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
)

// A Quadlet's service may fail because its image or its env file has changed. Putting back the Quadlet file does not
// mend that. So the service is started once with a drop-in that names the old container's image and environment.

// FallbackLabel marks a container that was started in this way, so that the next run tries again.
const FallbackLabel = "gopack.fallback"

// Fallback is what a service's container runs on before a restart. It is stored in the journal.
type Fallback struct {
	ImageID string
	// Environment is the content of an env file.
	Environment []byte
	// Unit and Invocation are filled in by the deployment. A unit that still has this InvocationID was never restarted.
	Unit, Invocation string
}

func (t *Target) fallbackPath() string {
	return filepath.Join(t.dropinDir(), "zz-gopack-fallback.conf")
}

// fallbackSteps clear a drop-in that release 0.1 has left, and save the fallback before anything restarts.
func (d *deployment) fallbackSteps() (steps []converge.Step) {
	if d.isQuadlet() && fileattr.Taken(d.fallbackPath()) {
		steps = append(steps, converge.Step{Effect: converge.Passive, Do: d.removeFallback})
	}
	if d.Fallback == nil || len(d.running) == 0 {
		return steps
	}
	saved := *d.Fallback
	saved.Unit, saved.Invocation = d.oldUnit.Name, d.oldUnit.InvocationID
	return append(steps, converge.Step{
		Effect: converge.MayChange, Undo: d.fallbackUndoer().Saving(saved), Do: func() error { return converge.ErrUnchanged },
	})
}

func (t *Target) fallbackUndoer() converge.Undoer[Fallback] {
	return converge.Undoer[Fallback]{Kind: "quadlet-fallback", Undo: func(old Fallback) (string, error) {
		u, err := t.manager.Unit(old.Unit)
		if err != nil || u.Active() && !u.HasJob() && u.InvocationID == old.Invocation {
			return "", err
		}
		// The drop-in is only for this one start, whether it works or not.
		if err := errors.Join(t.startOn(old), t.removeFallback()); err != nil {
			return "", converge.LeftChanged(fmt.Errorf("the service cannot be started on its former image and environment: %w", err))
		}
		return "The service runs on its former image and environment, until it next restarts", nil
	}}
}

func (t *Target) startOn(old Fallback) error {
	// The values go in a file, because those of an env file must stay off the command line.
	envPath := t.fallbackPath() + ".env"
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(envPath)
	text := "[Container]\nLabel=" + FallbackLabel + "=true\nPull=never\nEnvironmentFile=\nEnvironmentFile=\"" + quoted + "\"\n"
	if old.ImageID != "" {
		text += "Image=sha256:" + old.ImageID + "\n"
	}
	for _, f := range []file.Snapshot{{Path: envPath, Content: old.Environment}, {Path: t.fallbackPath(), Content: []byte(text)}} {
		f.Exists, f.Mode = true, 0o600
		if err := f.Restore(); err != nil {
			return err
		}
	}
	if err := t.manager.Reload(); err != nil {
		return err
	}
	t.manager.ResetFailed(old.Unit)
	return t.restart(old.Unit)
}

func (t *Target) removeFallback() error {
	_ = os.Remove(t.fallbackPath() + ".env")
	err := file.Snapshot{Path: t.fallbackPath()}.Restore()
	t.removeDropinDir()
	return errors.Join(err, t.manager.Reload())
}
