package container

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gopack/internal/engine/podman"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/workload"
)

type options struct {
	quadlet.FileOptions
	Name, State, Image, Executable string
	Command                        any
	CmdArgs                        []string

	ImageStrict, Recreate, ForceRestart, Detach, Debug bool
	DeleteDepend, DeleteVolumes, ForceDelete           bool
	SettleTime                                         *time.Duration
	HealthyWaitTimeout                                 time.Duration
	StopTime, RestartTime, DeleteTime                  string

	// These are flags too.
	Attach     []string
	Pod        string
	Passwd, Rm bool
}

func (o *options) Validate() error {
	if o.State != "absent" && len(podman.PasswordsIn(o.CmdArgs)) > 0 {
		return errors.New("--creds or a passphrase in cmd_args would be stored with the container, for all to read: " +
			"use podman_login, `authfile` or `decryption_key`")
	}
	if o.State == "absent" || o.State == "quadlet" {
		// A removal reads none of the settings, so they may be wrong. A Quadlet file has its own checks.
		return nil
	}
	return errors.Join(workload.CheckName("container", o.Name), o.CheckState(o.State), checkSeconds("stop_time", o.StopTime),
		checkSeconds("restart_time", o.RestartTime), checkSeconds("delete_time", o.DeleteTime), o.checkSettings())
}

func checkSeconds(name, text string) error {
	if _, err := strconv.Atoi(text); text != "" && err != nil {
		return fmt.Errorf("%s must be a whole number of seconds, not %q", name, text)
	}
	return nil
}

func (o *options) checkSettings() error {
	switch {
	case o.SettleTime != nil && *o.SettleTime < 0:
		return errors.New("settle_time must not be negative")
	case strings.HasPrefix(o.Image, "-"):
		return fmt.Errorf("%q cannot be an image: it begins with a dash", o.Image)
	case o.Image == "" && (o.State == "present" || o.State == "created") && !o.ForceRestart:
		return fmt.Errorf("state %s needs `image` for the container %s", o.State, o.Name)
	case o.State == "healthy" && o.inForeground():
		return errors.New("state healthy needs a container that runs detached: remove `detach: false` and `attach`")
	}
	return nil
}

func (o *options) inForeground() bool { return !o.Detach || len(o.Attach) > 0 }

func (o *options) wantsRunning() bool { return o.State == "started" || o.State == "healthy" }

func (o *options) mayRemoveDependents() bool { return o.Recreate || o.DeleteDepend }
