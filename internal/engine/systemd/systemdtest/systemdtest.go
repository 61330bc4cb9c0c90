// Package systemdtest is a fake systemd manager for quick tests. It listens where the real one does, below the root of
// a hosttest.Host, and reads unit files from there. Its jobs end at once.
package systemdtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"gopack/internal/engine/systemd"
	"gopack/internal/host/hosttest"
)

// ErrHang is returned by OnJob for a job that never ends. ErrDies is for a unit that fails just after its job.
var (
	ErrHang = errors.New("the job hangs")
	ErrDies = errors.New("the unit dies")
)

// Manager is the fake.
type Manager struct {
	// OnJob decides how a job ends. An error fails it. The text is the unit's file and drop-ins, as they were loaded.
	// It runs on another goroutine. By default, a unit fails to start if its text holds /bin/false.
	OnJob func(verb, name, text string) error
	// QuadletDirs are the folders that the generator reads.
	QuadletDirs []string

	host    *hosttest.Host
	scope   systemd.Scope
	dir     string
	mutex   sync.Mutex
	units   map[string]*unit
	calls   []string
	signals []*dbus.Message
	jobs    uint32
}

// unit is a unit as the manager has loaded it.
type unit struct {
	text       string
	properties map[string]any
}

// New starts the system's manager, or the user's if the host's UID is not 0.
func New(h *hosttest.Host) *Manager {
	m := &Manager{host: h, scope: systemd.OwnScope(h.Host), units: map[string]*unit{}}
	m.OnJob = func(verb, _, text string) error {
		if verb != "stop" && strings.Contains(text, "/bin/false") {
			return errors.New("exit status 1")
		}
		return nil
	}
	m.dir, _ = m.scope.UnitDir(h.Host)
	quadlets, err := m.scope.QuadletDir(h.Host)
	m.QuadletDirs = []string{quadlets}
	m.must(errors.Join(err, os.MkdirAll(h.Path("/run/systemd/system"), 0o755), os.MkdirAll(h.Path("/proc/self"), 0o755)))
	h.Answer("systemd-analyze", "")
	h.Answer("journalctl", "")
	runtime := h.Path("/run")
	if m.scope == systemd.User {
		// The folder's name is short, because a socket's path is limited to about 100 bytes.
		runtime = h.Path("/u")
		h.Env = append(h.Env, "XDG_RUNTIME_DIR="+runtime)
	}
	m.listen(runtime + "/systemd/private")
	return m
}

// InstallQuadlet installs the generator of this version of Podman.
func (m *Manager) InstallQuadlet(version string) {
	generator := fmt.Sprintf("podman-%s-generator", m.scope)
	m.host.Write(fmt.Sprintf("/usr/lib/systemd/%s-generators/%s", m.scope, generator), "")
	m.host.Answer(generator+" -version", version+"\n")
	m.host.Answer(generator+" -dryrun", "")
}

// Add installs and loads a unit, as a package would.
func (m *Manager) Add(name, text string) {
	m.host.Write(fmt.Sprintf("/usr/lib/systemd/%s/%s", m.scope, name), text)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reload()
}

// Set sets a property. The value must have the property's type on the bus.
func (m *Manager) Set(name, property string, v any) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.unit(name).properties[property] = v
}

// SetState sets a unit's ActiveState.
func (m *Manager) SetState(name, state string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.unit(name).setState(state)
}

// State returns a unit's ActiveState.
func (m *Manager) State(name string) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.unit(name).properties["ActiveState"].(string)
}

// SetExecStart sets a service's command.
func (m *Manager) SetExecStart(name string, argv ...string) {
	m.Set(name, "ExecStart", []struct {
		Path                                           string
		Argv                                           []string
		MayFail                                        bool
		Started, StartedMonotonic, Ended, EndMonotonic uint64
		PID                                            uint32
		Code, Status                                   int32
	}{{Path: argv[0], Argv: argv}})
}

// Calls returns the requests that changed something since it was last called, in systemctl's words.
func (m *Manager) Calls() (calls []string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	calls, m.calls = m.calls, nil
	return calls
}

func (m *Manager) must(err error) {
	if err != nil {
		m.host.T.Fatal(err)
	}
}

func (u *unit) setState(state string) {
	u.properties["ActiveState"] = state
	u.properties["SubState"] = cmp.Or(map[string]string{"active": "running", "inactive": "dead", "activating": "start"}[state], state)
}

func (m *Manager) runJob(verb, name string) (body []any, failure string) {
	u := m.unit(name)
	if verb != "stop" && u.properties["LoadState"] != "loaded" {
		return nil, prefix + ".NoSuchUnit"
	}
	m.calls, m.jobs = append(m.calls, verb+" "+name), m.jobs+1
	job, number, onJob, text := dbus.ObjectPath(fmt.Sprintf("%s/job/%d", managerPath, m.jobs)), m.jobs, m.OnJob, u.text
	// OnJob may call the other methods.
	m.mutex.Unlock()
	err := onJob(verb, name, text)
	m.mutex.Lock()

	enter := func(state, result string, status int32) {
		u.setState(state)
		changed := map[string]any{"ActiveState": state, "Result": result, "ExecMainCode": status, "ExecMainStatus": status}
		maps.Copy(u.properties, changed)
		m.signal(systemd.ObjectPath(name), "org.freedesktop.DBus.Properties", "PropertiesChanged", prefix+".Unit", variants(changed), []string{})
	}
	end := func(result string) { m.signal(managerPath, prefix+".Manager", "JobRemoved", number, job, name, result) }
	if verb == "restart" || (verb == "start" && u.properties["ActiveState"] != "active") {
		u.properties["InvocationID"] = []byte(job)
	}
	switch {
	case errors.Is(err, ErrHang):
		enter("activating", "success", 0)
	case err != nil && !errors.Is(err, ErrDies):
		enter("failed", "exit-code", 1)
		end("failed")
	case verb == "stop":
		enter("inactive", "success", 0)
		end("done")
	default:
		enter("active", "success", 0)
		if end("done"); err != nil {
			enter("failed", "exit-code", 1)
		}
	}
	return []any{job}, ""
}

// listedUnit is a row of the list of loaded units.
type listedUnit struct {
	Name, Description, LoadState, ActiveState, SubState, Following string
	Path                                                           dbus.ObjectPath
	JobID                                                          uint32
	JobType                                                        string
	JobPath                                                        dbus.ObjectPath
}

func (m *Manager) listUnits(states []string, pattern string) (rows []listedUnit) {
	for _, name := range slices.Sorted(maps.Keys(m.units)) {
		text := func(key string) string { return m.units[name].properties[key].(string) }
		if matches, _ := filepath.Match(pattern, name); matches && (len(states) == 0 || slices.Contains(states, text("ActiveState"))) {
			rows = append(rows, listedUnit{Name: name, LoadState: text("LoadState"), ActiveState: text("ActiveState"), SubState: text("SubState"), Path: "/", JobPath: "/"})
		}
	}
	return rows
}
