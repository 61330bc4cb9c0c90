// Package units drives systemd: it reads units, runs jobs to their true end, and installs unit
// and Quadlet files so that a failure or a kill loses nothing.
//
// Open a Manager, then call Deploy for files with their service, or PlanState for a unit as it is.
// Both return a plan that has changed nothing yet. For steps of one's own there are Unit and Run.
// The connection ends with the process.
package units

import (
	"io/fs"
	"time"
)

// Scope says whose units are meant.
type Scope string

// The scopes. Global is the unit files of all users, and has no manager.
const (
	System Scope = "system"
	User   Scope = "user"
	Global Scope = "global"
)

// State is what a task asks of a unit. The empty State leaves it running or not, as it is.
type State string

// The states. Absent is for a Deployment only.
const (
	Started   State = "started"
	Stopped   State = "stopped"
	Restarted State = "restarted"
	Reloaded  State = "reloaded"
	Absent    State = "absent"
)

// DefaultSettle is how long a unit is watched after a start unless the task says otherwise.
const DefaultSettle = 300 * time.Millisecond

// Settings are the arguments of Open.
type Settings struct {
	Scope Scope
	// Settle is how long a unit must stay up after a start, restart or reload.
	Settle time.Duration
	// Timeout, unless zero, ends the wait for a job.
	Timeout time.Duration
	// NoBlock queues jobs and does not wait.
	NoBlock bool
	// Warn takes the warnings: pass Call.Warn.
	Warn func(format string, args ...any)
}

// Deployment is a unit file or a Quadlet file, its drop-ins, and the state wanted of its unit.
type Deployment struct {
	// Name is the file's name, such as web.service or web.container.
	Name string
	// Dir replaces the scope's folder for this kind of file.
	Dir string
	// Content is written as it is. Nil leaves the file alone.
	Content *string
	// Dropins, unless nil, are all the drop-ins that are ours. Those that others wrote stay.
	Dropins []Dropin
	// Mode, unless zero, is enforced on the files. Otherwise a new file gets 0644 and an old one keeps its mode.
	Mode    fs.FileMode
	State   State
	Enabled *bool
	// Restart restarts a running unit although no file changes, because something that it uses has.
	Restart bool
}

// Dropin is one file in a unit's .d folder.
type Dropin struct{ Name, Content string }
