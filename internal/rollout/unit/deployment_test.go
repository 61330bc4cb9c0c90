package unit

import (
	"errors"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/engine/systemd/systemdtest"
	"gopack/internal/host/hosttest"
	"gopack/internal/rollout/file"
)

// These tests are about what only the Podman modules use. modules/systemd tests the rest.

const quadletPath = "/srv/quadlets/a.container"

func same(t *testing.T, want, got any) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func setUp(t *testing.T) (*hosttest.Host, *systemdtest.Manager) {
	h := hosttest.New(t)
	fake := systemdtest.New(h)
	fake.InstallQuadlet("5.4.2")
	fake.QuadletDirs = []string{h.Path("/srv/quadlets")}
	return h, fake
}

// deploy runs a deployment, and then the caller's own steps in the same Change.
func deploy(h *hosttest.Host, wanted Deployment, after ...converge.Step) (changed bool, err error) {
	m, err := systemd.Open(h.Host, systemd.Settings{Scope: systemd.System})
	if err != nil {
		return false, err
	}
	defer m.Close()
	target, err := Locate(m, "a.container", h.Path("/srv/quadlets"))
	if err != nil {
		return false, err
	}
	outcome, err := converge.Runner{Host: h.Host, Warn: h.T.Errorf}.Run(target.Resource(func() (*converge.Change, error) {
		planned, err := target.Plan(wanted)
		if err != nil {
			return nil, err
		}
		planned.Steps = append(planned.Steps, after...)
		return &planned.Change, nil
	}))
	return outcome.Changed, err
}

func TestDeployToAnotherFolderWithAMode(t *testing.T) {
	h, fake := setUp(t)
	wanted := Deployment{Content: new("[Container]\n"), State: Started}
	for _, step := range []struct {
		mode, want fs.FileMode
		changed    bool
	}{{0o640, 0o640, true}, {0, 0o640, false}, {0o600, 0o600, true}} {
		wanted.Mode = step.mode
		changed, err := deploy(h, wanted)
		same(t, []any{nil, step.changed, step.want.String() + " [Container]\n"}, []any{err, changed, h.Files()[quadletPath]})
	}
	// A new mode needs neither a reload nor a restart.
	same(t, []string{"daemon-reload", "start a.service"}, fake.Calls())
}

func TestACompanionIsBackBeforeTheOldUnitStarts(t *testing.T) {
	h, fake := setUp(t)
	with := func(login string) Deployment {
		companion := file.File{Path: h.Path("/srv/login"), Content: []byte(login)}
		return Deployment{Content: new("[Container]\n"), State: Started, Companions: []file.File{companion}}
	}
	fake.OnJob = func(_, _, _ string) error {
		if h.Read("/srv/login") != "right" {
			return errors.New("denied")
		}
		return nil
	}
	_, err := deploy(h, with("right"))
	same(t, nil, err)
	changed, err := deploy(h, with("wrong"))
	same(t, []any{false, true, false}, []any{changed, err != nil, errors.Is(err, ErrNotRestored)})
	same(t, []string{"right", "active"}, []string{h.Read("/srv/login"), fake.State("a.service")})
}

func TestALaterStepThatFailsUndoesTheDeployment(t *testing.T) {
	h, fake := setUp(t)
	_, err := deploy(h, Deployment{Content: new("[Container]\n"), State: Started})
	written := time.Unix(1e9, 0)
	same(t, nil, errors.Join(err, os.Chtimes(h.Path(quadletPath), written, written)))
	fake.Calls()

	later := errors.New("a later step failed")
	changed, err := deploy(h, Deployment{Content: new("[Container]\nImage=new\n")}, converge.Step{Do: func() error { return later }})
	same(t, []any{false, true, "[Container]\n"}, []any{changed, errors.Is(err, later), h.Read(quadletPath)})
	same(t, []string{"daemon-reload", "restart a.service", "daemon-reload", "restart a.service"}, fake.Calls())
	restored, err := save(h.Path(quadletPath))
	same(t, []any{nil, written}, []any{err, restored.Modified})
}

func TestARestartThatFailsIsAChange(t *testing.T) {
	h, fake := setUp(t)
	wanted := Deployment{Content: new("[Container]\n"), State: Started, Restart: true}
	_, err := deploy(h, wanted)
	same(t, nil, err)
	fake.OnJob = func(_, _, _ string) error { return errors.New("failed") }
	changed, err := deploy(h, wanted)
	same(t, []bool{true, true}, []bool{changed, err != nil})
}
