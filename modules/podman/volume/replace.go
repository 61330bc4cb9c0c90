package volume

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/versions"
)

// planReplacement has no Undo, since a volume's data cannot be put back. It tries the new settings first instead.
func (t *task) planReplacement(differences converge.Differences) (*converge.Change, error) {
	users, err := t.Client.ContainerNames("volume=" + t.Name)
	if err != nil {
		return nil, err
	}
	// Without -f, Podman refuses if a container has begun to use the volume since we looked.
	remove := t.Step("", "volume", "rm", t.Name)
	if t.Recreate {
		t.warnOfUsers(users)
		remove = t.Step("", "volume", "rm", "-f", t.Name)
	} else if reasons := t.reasonsToKeep(users); len(reasons) > 0 {
		return nil, fmt.Errorf("volume %s must be replaced (%s), but %s; nothing was changed. "+
			"Set `recreate: true` to replace it, which removes its data and the containers that use it",
			t.Name, differences.Reason(), strings.Join(reasons, " and "))
	}
	trial := converge.Step{Effect: converge.Passive, Do: func() error {
		if err := t.trySettings(); err != nil {
			return fmt.Errorf("volume %s was left as it is, because Podman refuses the new settings: %w", t.Name, err)
		}
		return nil
	}}
	create := t.createArgs(t.Name)
	steps := []converge.Step{trial, remove, t.Step("recreated "+t.Name, create...)}
	return &converge.Change{Differences: differences, Steps: steps}, versions.CheckCommand(t.Client, create, nil)
}

// trySettings makes and removes a volume like the wanted one. It first removes one that a killed run left.
// The commands leave nothing behind, so they run as queries, which results do not list.
func (t *task) trySettings() error {
	trial := t.Name + ".gopack-new"
	if _, err := t.Client.Query("volume", "rm", trial); err != nil && !podman.IsNotFound(err) {
		return err
	}
	create := t.createArgs(trial)
	if _, err := t.Client.Query(create...); err != nil {
		return versions.Explain(t.Client, err, create)
	}
	_, err := t.Client.Query("volume", "rm", trial)
	return err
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
