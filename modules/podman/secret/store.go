package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host/fileattr"
	"gopack/internal/rollout/file"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
)

// Podman keeps all secrets in two files, and rewrites those in place. A full disk or a power cut leaves them cut short,
// and then no secret can be read. So we look for room first, and keep a copy in the journal, which is as private as they are.

// store is a copy of Podman's files.
type store struct {
	// Dir is empty if the store is on another machine.
	Dir   string
	Files []file.Snapshot
}

const dataFile = "secretsdata.json"

// guard returns the step that fills in the copy, and makes sure of room for the change. old may be nil.
func (t *task) guard(saved *store, old *podman.Secret, size int) converge.Step {
	return converge.Step{Effect: converge.Passive, Do: func() (err error) {
		if saved.Dir, err = t.storeDir(old); saved.Dir == "" {
			return err
		}
		dataDirs := []string{filepath.Join(saved.Dir, "filedriver"), common.Texts(t.DriverOpts)["path"]}
		if old != nil {
			dataDirs = append(dataDirs, old.Spec.Driver.Options["path"])
		}
		defer saved.lock()()
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(dataDirs))) {
			if dir != "" {
				err = errors.Join(err, t.copyFile(saved, filepath.Join(dir, dataFile), size))
			}
		}
		if err = errors.Join(err, t.copyFile(saved, filepath.Join(saved.Dir, "secrets.json"), 0)); err != nil {
			return fmt.Errorf("secret %s was left as it is, because Podman's store could be damaged: %w", t.Name, err)
		}
		return nil
	}}
}

func (t *task) storeDir(old *podman.Secret) (string, error) {
	// `podman info` is slow, and a secret in the usual place tells the same.
	var root string
	var known bool
	if old != nil {
		root, known = strings.CutSuffix(old.Spec.Driver.Options["path"], "/secrets/filedriver")
	}
	if !known {
		text, err := t.Client.Query("info", "--format", "{{.Store.GraphRoot}}")
		if root = strings.TrimSpace(text); err != nil {
			return "", err
		}
	}
	if dir := filepath.Join(root, "secrets"); root != "" && unix.Access(dir, unix.W_OK) == nil {
		return dir, nil
	}
	return "", nil
}

// copyFile also holds back the room to write the file again, and checks that there is room for it to grow.
func (t *task) copyFile(saved *store, path string, growth int) error {
	snapshot, err := file.Read(path)
	if saved.Files = append(saved.Files, snapshot); err != nil || t.State == "absent" || !fileattr.IsDir(filepath.Dir(path)) {
		// A removal needs no room, and may be how the user makes some.
		return err
	}
	const slack = 8 << 10
	held, err := reserve(filepath.Dir(path), len(snapshot.Content)+slack)
	if err != nil {
		return err
	}
	t.reserved = append(t.reserved, held)
	// The data are stored in base64.
	probe, err := reserve(filepath.Dir(path), growth*4/3+slack)
	if err != nil {
		return err
	}
	return probe.Close()
}

// reserve takes room on the disk, until the file that it returns is closed.
func reserve(dir string, size int) (*os.File, error) {
	held, err := os.CreateTemp(dir, ".gopack-room-")
	if err == nil {
		if _, err = held.Write(make([]byte, size)); errors.Join(os.Remove(held.Name()), err) == nil {
			return held, nil
		}
		_ = held.Close()
	}
	return nil, fmt.Errorf("there is no room in %s: %w", dir, errors.Unwrap(err))
}

func (t *task) releaseRoom() {
	for _, held := range t.reserved {
		_ = held.Close()
	}
	t.reserved = nil
}

// lock takes Podman's own lock, so that we never see a file that it is still writing.
func (s *store) lock() (unlock func()) {
	lock, err := os.OpenFile(filepath.Join(s.Dir, "secrets.lock"), os.O_RDWR, 0)
	if err != nil {
		return func() {}
	}
	for errors.Is(unix.FcntlFlock(lock.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK}), unix.EINTR) {
	}
	return func() { _ = lock.Close() }
}

// repair puts all the files back if one of them was cut short. They have to agree with each other.
func (t *task) repair(saved *store) (failures error) {
	if t.releaseRoom(); saved == nil || saved.Dir == "" {
		return nil
	}
	defer saved.lock()()
	if !slices.ContainsFunc(saved.Files, func(old file.Snapshot) bool {
		content, err := os.ReadFile(old.Path)
		return err == nil && !json.Valid(content) && string(content) != string(old.Content) || err == nil && !old.Exists && len(content) == 0
	}) {
		return nil
	}
	for _, old := range saved.Files {
		if old.Exists {
			// It is written in place, since there may be no room for a second file.
			failures = errors.Join(failures, os.WriteFile(old.Path, old.Content, old.Mode))
		} else {
			failures = errors.Join(failures, old.Restore())
		}
	}
	return failures
}

// guarded returns the steps that create or remove a secret.
func (t *task) guarded(step converge.Step, old *podman.Secret, size int) []converge.Step {
	saved := &store{}
	step.Undo = t.storeUndoer().Saving(saved)
	return []converge.Step{t.guard(saved, old, size), step}
}

func (t *task) storeUndoer() converge.Undoer[*store] {
	return converge.Undoer[*store]{
		Kind: "podman secret store",
		Undo: func(saved *store) (string, error) { return "", t.repair(saved) },
		// With its store whole, a secret is either there or not, and the plan that follows sees which.
		Worked: func(saved *store) (bool, error) { return true, t.repair(saved) },
	}
}

// warnOfUsers names the containers that hold a copy of the secret.
func (t *task) warnOfUsers(format string) error {
	containers, err := t.Client.Containers()
	var names []string
	for _, container := range containers {
		// Podman lists only those that are files. The command has the variables too.
		uses := slices.ContainsFunc(container.Config.Secrets, func(secret struct{ Name string }) bool { return secret.Name == t.Name })
		for _, text := range podman.FlagValues(container.Config.CreateCommand, "--secret") {
			uses = uses || grammar.ParseSecret(text).Source == t.Name
		}
		if uses {
			names = append(names, container.Name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		t.Call.Warn(format, t.Name, strings.Join(names, ", "))
	}
	return err
}
