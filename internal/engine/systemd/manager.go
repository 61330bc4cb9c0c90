// Package systemd is the client of systemd. It reads units, changes their links, and follows jobs to their end.
// It uses D-Bus where a manager runs, and systemctl where none does.
package systemd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// Scope says whose units are meant.
type Scope string

// The scopes. Global is the unit files of all users, and has no manager.
const (
	System Scope = "system"
	User   Scope = "user"
	Global Scope = "global"
)

// OwnScope is System for root and User for anybody else, which is how Quadlet divides its files.
func OwnScope(h *host.Host) Scope {
	if h.UID == 0 {
		return System
	}
	return User
}

// DefaultSettle is how long a unit is watched after a start, unless the task says otherwise.
const DefaultSettle = 300 * time.Millisecond

// Settings are the arguments of Open.
type Settings struct {
	Scope Scope
	// Settle is how long a unit must stay up after a start, restart or reload.
	Settle time.Duration
	// Timeout limits the wait for a job. Zero means no limit.
	Timeout time.Duration
	// NoBlock queues jobs and does not wait.
	NoBlock bool
	// Warn is optional. It takes the warnings.
	Warn func(format string, args ...any)
}

// ErrNoUserManager is wrapped by the error for a user who is neither logged in nor lingering.
var ErrNoUserManager = errors.New("no systemd manager runs for this user")

// Manager is one scope of systemd. If no manager runs, it can still enable and mask units.
type Manager struct {
	Settings
	Host *host.Host

	endpoint   endpoint
	conn       *dbus.Conn
	subscribed bool
	events     *eventLog
}

// Booted reports whether systemd is this host's init.
func Booted(h *host.Host) bool { return fileattr.Taken(h.Path("/run/systemd/system")) }

// inImage reports a chroot or an image build. A manager that can be reached from there belongs to another root.
func inImage(h *host.Host) bool {
	if h.Getenv("SYSTEMD_OFFLINE") == "1" {
		return true
	}
	if h.Getenv("SYSTEMD_IGNORE_CHROOT") == "1" || h.Getenv("SYSTEMD_OFFLINE") == "0" {
		return false
	}
	initRoot, err := os.Stat(h.Path("/proc/1/root"))
	if errors.Is(err, fs.ErrNotExist) {
		return !fileattr.Taken(h.Path("/proc/self"))
	}
	root, rootErr := os.Stat(h.Path("/"))
	return err == nil && rootErr == nil && !os.SameFile(root, initRoot)
}

// Open connects to the scope's manager, if one is meant to run here. It waits for a user's manager that is starting.
// The caller must call Close.
func Open(h *host.Host, settings Settings) (*Manager, error) {
	m, err := connect(h, settings)
	if !errors.Is(err, ErrNoUserManager) {
		return m, err
	}
	if err := awaitUserManager(h, settings); err != nil {
		return nil, err
	}
	return connect(h, settings)
}

func connect(h *host.Host, settings Settings) (*Manager, error) {
	m := &Manager{Settings: settings, Host: h, events: &eventLog{arrived: make(chan struct{}, 1)}}
	if m.Warn == nil {
		m.Warn = func(string, ...any) {}
	}
	if m.Scope == Global || !Booted(h) || inImage(h) {
		if _, err := h.Find("systemctl"); err != nil {
			return nil, fmt.Errorf("this host has no systemd: %w", err)
		}
		return m, nil
	}
	endpoints := []endpoint{{socket: h.Path("/run/systemd/private")}, {socket: h.Path("/run/dbus/system_bus_socket"), isBus: true}}
	if m.Scope == User {
		dir, _ := h.RuntimeDir()
		endpoints = []endpoint{{socket: dir + "/systemd/private"}}
	} else if h.UID != 0 {
		endpoints = endpoints[1:]
	}
	var err error
	for _, m.endpoint = range endpoints {
		if err = m.dial(); err == nil {
			return m, nil
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, fmt.Errorf("systemd did not answer at %s in %s", m.endpoint.socket, m.callTimeout())
		}
	}
	if m.Scope == User && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)) {
		return nil, fmt.Errorf("%w (uid %d, no %s): set `linger: true` on a systemd task with `scope: user` to start one and keep it",
			ErrNoUserManager, h.UID, m.endpoint.socket)
	}
	if m.Scope == System && h.UID != 0 {
		return nil, fmt.Errorf("cannot reach systemd: %w; without a system bus only root can, so use `become: true`", err)
	}
	return nil, fmt.Errorf("cannot reach systemd: %w", err)
}

// Close ends the connection. The Manager may be nil.
func (m *Manager) Close() {
	if m != nil && m.Online() {
		_ = m.conn.Close()
	}
}

// Online reports whether a manager runs.
func (m *Manager) Online() bool { return m.conn != nil }

// Reload makes the manager read all unit files again and run its generators.
func (m *Manager) Reload() error {
	if !m.Online() {
		return nil
	}
	if err := m.call("Reload").Err; err != nil {
		return fmt.Errorf("cannot reload systemd: %w", err)
	}
	return nil
}

// Reexecute makes the manager execute itself again, and waits until it answers.
func (m *Manager) Reexecute() error {
	if !m.Online() {
		return nil
	}
	// The manager closes the connection and does not reply.
	err := m.callOnce(managerPath, managerInterface+".Reexecute").Err
	if name := errorName(err); name == "" || name == "org.freedesktop.DBus.Error.NoReply" {
		err = m.redial()
	}
	if err != nil {
		return fmt.Errorf("cannot re-execute systemd: %w", err)
	}
	return nil
}

// tool returns the command that runs one of systemd's programs in a scope.
func (m *Manager) tool(scope Scope, name string, args ...string) host.Command {
	command := host.Command{Argv: []string{name}, Timeout: answerTimeout, Env: []string{"LC_ALL=C.UTF-8", "SYSTEMD_COLORS=0"}}
	if scope != System {
		command.Argv = append(command.Argv, "--"+string(scope))
		command.Env = append(command.Env, m.Host.SessionEnv()...)
	}
	if !m.Online() {
		command.Env = append(command.Env, "SYSTEMD_OFFLINE=1")
	}
	command.Argv = append(command.Argv, args...)
	return command
}
