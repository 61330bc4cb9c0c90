package volume

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/versions"
)

// errInUse is wrapped by the refusal to replace a volume that has something to lose.
var errInUse = errors.New("nothing was changed")

// replacementSteps try the new settings first, since a volume's data cannot be put back. Then they remove the volume, and create it.
func (t *task) replacementSteps(differences converge.Differences, create converge.Step) ([]converge.Step, error) {
	users, err := t.Client.ContainerNames("volume=" + t.Name)
	if err != nil {
		return nil, err
	}
	// Without -f, Podman refuses if a container has begun to use the volume since we looked.
	remove, reasons := t.Step("", "volume", "rm", t.Name), t.reasonsToKeep(users)
	if t.Recreate {
		t.warnOfUsers(users)
		remove = t.Step("", "volume", "rm", "-f", t.Name)
	} else if len(reasons) > 0 {
		return nil, fmt.Errorf("volume %s must be replaced (%s), but %s; %w. "+
			"Set `recreate: true` to replace it, which removes its data and the containers that use it",
			t.Name, differences.Reason(), strings.Join(reasons, " and "), errInUse)
	}
	trial := converge.Step{Effect: converge.Passive, Undo: t.undoOf(len(reasons) > 0), Do: func() error {
		if err := t.trySettings(); err != nil {
			return fmt.Errorf("volume %s was left as it is, because Podman refuses the new settings: %w", t.Name, err)
		}
		return nil
	}}
	return []converge.Step{trial, remove, create}, nil
}

// replaceThroughService removes a volume that differs from its Quadlet file, because the service creates one only if it is missing.
func (t *task) replaceThroughService(service quadlet.Rollout) error {
	_, err := t.Converge(func() (*converge.Change, error) {
		if err := t.observe(); t.volume == nil {
			return nil, err
		}
		// systemd expands these, so the volume never has them as the task spells them.
		service.Custom = service.Custom || strings.ContainsAny(strings.Join(t.createArgs(t.Name), ""), "%$")
		differences := service.Decide(t.differences())
		if len(differences) == 0 {
			return nil, nil
		}
		steps, err := t.replacementSteps(differences, converge.Step{Action: "recreated " + t.Name, Do: func() error { return service.Run(true) }})
		if errors.Is(err, errInUse) {
			return nil, service.Refuse(t.Call, err)
		}
		return &converge.Change{Steps: steps}, err
	}, t.undoer())
	return err
}

func (t *task) trialName() string { return t.Name + ".gopack-new" }

// trySettings makes and removes a volume like the wanted one. It first removes one that a killed run of release 0.1 left.
// The commands leave nothing behind, so they do not count as changes, which results would list.
func (t *task) trySettings() error {
	if err := t.removeTrial(); err != nil {
		return err
	}
	create := t.createArgs(t.trialName())
	if _, err := t.Client.Run(host.Command{Argv: create, KeepLocks: true}); err != nil {
		return versions.Explain(t.Client, err, create)
	}
	return t.removeTrial()
}

func (t *task) removeTrial() error {
	if _, err := t.Client.Run(host.Command{Argv: []string{"volume", "rm", t.trialName()}, KeepLocks: true}); !podman.IsNotFound(err) {
		return err
	}
	return nil
}

// reasonsToKeep says what replacing the volume would lose.
func (t *task) reasonsToKeep(users []string) (reasons []string) {
	if len(users) > 0 {
		reasons = append(reasons, "it is used by "+strings.Join(users, ", "))
	}
	if driver := t.volume.Driver; driver == "image" {
		return reasons
	} else if driver != "local" {
		return append(reasons, "its driver "+driver+" may hold data")
	}
	if empty, err := t.isEmpty(t.volume.Mountpoint); err != nil {
		return append(reasons, fmt.Sprintf("it may hold data (%v)", err))
	} else if !empty {
		return append(reasons, "it holds data in "+t.volume.Mountpoint)
	}
	return reasons
}

func (t *task) isEmpty(path string) (bool, error) {
	dir, err := os.Open(path)
	if errors.Is(err, os.ErrPermission) && t.Call.Host.UID != 0 {
		// A rootless volume may belong to one of the user's subordinate IDs.
		listing, err := t.Client.Query("unshare", "ls", "-A", path)
		return listing == "", err
	} else if err != nil {
		return false, err
	}
	defer func() { _ = dir.Close() }()
	if _, err = dir.Readdirnames(1); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}
