package lxd

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

// savedSettings is a change to an instance that has to start with it. The two configs hold only the keys that differ.
type savedSettings struct {
	Before     api.InstancePut `json:"before"`
	After      api.InstancePut `json:"after"`
	WasRunning bool            `json:"was_running"`
	// LastStart tells whether the instance has started since.
	LastStart time.Time `json:"last_start"`
}

func saveSettings(old *api.Instance, wanted api.InstancePut) savedSettings {
	state := stateOf(old)
	saved := savedSettings{Before: old.Writable(), After: wanted, WasRunning: state == started || state == frozen, LastStart: old.LastUsedAt}
	differs := func(key string) bool { return old.Config[key] != wanted.Config[key] }
	saved.Before.Config, saved.After.Config = only(old.Config, differs), only(wanted.Config, differs)
	return saved
}

// takeBack returns the instance's settings without the change.
func (s savedSettings) takeBack(instance api.InstancePut) api.InstancePut {
	instance.Config = takeBack(instance.Config, s.Before.Config, s.After.Config, sameText)
	instance.Devices = takeBack(instance.Devices, s.Before.Devices, s.After.Devices, maps.Equal)
	if slices.Equal(instance.Profiles, s.After.Profiles) {
		instance.Profiles = s.Before.Profiles
	}
	if instance.Ephemeral == s.After.Ephemeral {
		instance.Ephemeral = s.Before.Ephemeral
	}
	if instance.Architecture == s.After.Architecture {
		instance.Architecture = s.Before.Architecture
	}
	return instance
}

func (t *task) settingsUndoer() converge.Undoer[savedSettings] {
	return converge.Undoer[savedSettings]{Kind: "lxd-instance-settings", Undo: t.restoreSettings, Worked: func(saved savedSettings) (bool, error) {
		instance, _, err := t.settledInstance()
		if instance == nil {
			return false, err
		}
		// An instance that is stopping after a failed start does not count, nor does one that an undo has started.
		state, err := t.client.InstanceState(t.name)
		hasChange := !sameInstance(saved.takeBack(instance.Writable()), instance.Writable())
		return state.Pid > 0 && hasChange && !instance.LastUsedAt.Equal(saved.LastStart), err
	}}
}

// settledInstance reads the instance once the server has finished what a killed run asked of it.
func (t *task) settledInstance() (*api.Instance, string, error) {
	if err := t.client.WaitForInstance(t.name); err != nil {
		return nil, "", err
	}
	return lookUp(t, t.client.Instances(), t.name)
}

func (t *task) restoreSettings(saved savedSettings) (sentence string, err error) {
	var instance *api.Instance
	update := func() error {
		var etag string
		if instance, etag, err = t.settledInstance(); err != nil || instance == nil {
			return err
		}
		former := saved.takeBack(instance.Writable())
		if sameInstance(former, instance.Writable()) {
			return nil
		}
		sentence = fmt.Sprintf("The instance %s has its former settings back", t.name)
		return t.client.Instances().Update(t.name, former, etag)
	}
	// While the server tidies up after the failed start, it changes the instance's volatile keys.
	for range mostAttempts {
		if err = t.whileBusy(update); !lxd.IsStale(err) {
			break
		}
	}
	if lxd.IsRefusal(err) {
		// Trying again would not help, and would block the task that corrects the settings.
		err = converge.LeftChanged(err)
	}
	switch {
	case err != nil:
		return "", t.failure("putting the former settings back", err)
	case instance == nil:
		return "", converge.LeftChanged(fmt.Errorf("the instance %s no longer exists", t.name))
	case !saved.WasRunning:
		return sentence, nil
	}
	switch wasStopped, err := t.startAgain(); {
	case !wasStopped:
		return sentence, err
	case err != nil:
		return "", converge.LeftChanged(fmt.Errorf("the instance %s has its former settings back, but does not start with those either: %w", t.name, err))
	}
	return fmt.Sprintf("The instance %s runs again with its former settings", t.name), nil
}

// startAgain starts the instance unless it runs. After a failed start the server tidies up in the background.
// Meanwhile it shows the instance as running with no process, and its work can make another start fail.
func (t *task) startAgain() (wasStopped bool, err error) {
	const mostStarts = 3
	start := func() error {
		return t.client.SetInstanceState(t.name, api.InstanceStatePut{Action: "start", Timeout: -1})
	}
	for began, starts := t.Host.Now(), 0; ; t.Host.Sleep(time.Second) {
		state, err := t.client.InstanceState(t.name)
		if err != nil || (state.Pid > 0 && starts == 0) {
			return starts > 0, err
		}
		if state.StatusCode == api.Stopped || t.Host.Since(began) > time.Minute {
			if err, starts = t.whileBusy(start), starts+1; err == nil || starts == mostStarts {
				return true, err
			}
		}
	}
}
