package units

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	thehost "gopack/internal/host"

	"github.com/godbus/dbus/v5"

	"gopack/internal/host/fileattr"
	"gopack/internal/program"
)

// ErrNoUserManager is wrapped by the error for a user who is neither logged in nor lingering.
var ErrNoUserManager = errors.New("no systemd manager runs for this user")

// Manager is one scope of systemd. Where no manager runs, it can still enable, mask and install.
type Manager struct {
	Settings
	ctx        context.Context
	endpoint   endpoint
	conn       *dbus.Conn
	subscribed bool
	events     *eventLog
}

// Booted reports whether systemd is this host's init.
func Booted() bool { return fileattr.Taken("/run/systemd/system") }

// inImage reports a chroot or an image build, where a manager that can be reached is not this root's.
func inImage() bool {
	if os.Getenv("SYSTEMD_OFFLINE") == "1" {
		return true
	}
	if os.Getenv("SYSTEMD_IGNORE_CHROOT") == "1" || os.Getenv("SYSTEMD_OFFLINE") == "0" {
		return false
	}
	initRoot, err := os.Stat("/proc/1/root")
	if errors.Is(err, fs.ErrNotExist) {
		return !fileattr.Taken("/proc/self")
	}
	root, rootErr := os.Stat("/")
	return err == nil && rootErr == nil && !os.SameFile(root, initRoot)
}

// OwnScope is System for root and User for anybody else, which is how Quadlet divides its files.
func OwnScope() Scope {
	if os.Geteuid() == 0 {
		return System
	}
	return User
}

// Open connects to the scope's manager, if one is meant to run here. It waits for a user's manager that is starting.
func Open(ctx context.Context, settings Settings) (*Manager, error) {
	m, err := connect(ctx, settings)
	if !errors.Is(err, ErrNoUserManager) {
		return m, err
	}
	if err := awaitUserManager(ctx, settings); err != nil {
		return nil, err
	}
	return connect(ctx, settings)
}

func connect(ctx context.Context, settings Settings) (*Manager, error) {
	m := &Manager{Settings: settings, ctx: ctx, events: &eventLog{arrived: make(chan struct{}, 1)}}
	if m.Warn == nil {
		m.Warn = func(string, ...any) {}
	}
	if m.Scope == Global || !Booted() || inImage() {
		if _, err := program.Find("systemctl"); err != nil {
			return nil, fmt.Errorf("this host has no systemd: %w", err)
		}
		return m, nil
	}
	endpoints := []endpoint{{socket: "/run/systemd/private"}, {socket: "/run/dbus/system_bus_socket", isBus: true}}
	if m.Scope == User {
		dir, _ := thehost.TODO().RuntimeDir()
		endpoints = []endpoint{{socket: dir + "/systemd/private"}}
	} else if os.Geteuid() != 0 {
		endpoints = endpoints[1:]
	}
	var err error
	for _, m.endpoint = range endpoints {
		if err = m.dial(); err == nil {
			return m, nil
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, fmt.Errorf("systemd did not answer at %s in %s", m.endpoint.socket, m.patience())
		}
	}
	if m.Scope == User && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)) {
		return nil, fmt.Errorf("%w (uid %d, no %s): set `linger: true` on a systemd task with `scope: user` to start one and keep it",
			ErrNoUserManager, os.Geteuid(), m.endpoint.socket)
	}
	if m.Scope == System && os.Geteuid() != 0 {
		return nil, fmt.Errorf("cannot reach systemd: %w; without a system bus only root can, so use `become: true`", err)
	}
	return nil, fmt.Errorf("cannot reach systemd: %w", err)
}

// Close ends the connection.
func (m *Manager) Close() {
	if m.Online() {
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
	// The manager does not reply: it hangs up.
	err := m.callOnce(managerPath, managerInterface+".Reexecute").Err
	if name := errorName(err); name == "" || name == "org.freedesktop.DBus.Error.NoReply" {
		err = m.redial()
	}
	if err != nil {
		return fmt.Errorf("cannot re-execute systemd: %w", err)
	}
	return nil
}

// tool runs one of systemd's programs in this scope.
func (m *Manager) tool(name string, args ...string) (program.Output, error) {
	command := program.Command{Argv: []string{name}, Timeout: answerPatience, Env: []string{"LC_ALL=C.UTF-8", "SYSTEMD_COLORS=0"}}
	if m.Scope != System {
		command.Argv = append(command.Argv, "--"+string(m.Scope))
		command.Env = append(command.Env, thehost.TODO().SessionEnv()...)
	}
	if !m.Online() {
		command.Env = append(command.Env, "SYSTEMD_OFFLINE=1")
	}
	command.Argv = append(command.Argv, args...)
	return command.Run(m.ctx)
}

// listedUnit is a row of the manager's list of loaded units.
type listedUnit struct {
	Name, Description, LoadState, ActiveState, SubState, Following string
	Path                                                           dbus.ObjectPath
	JobID                                                          uint32
	JobType                                                        string
	JobPath                                                        dbus.ObjectPath
}

// runningInstances returns those of a template.
func (m *Manager) runningInstances(template string) (names []string, err error) {
	var listed []listedUnit
	pattern := strings.ReplaceAll(instanceOf(template, "*"), `\`, `\\`)
	err = m.call("ListUnitsByPatterns", []string{"active", "activating", "reloading"}, []string{pattern}).Store(&listed)
	for _, row := range listed {
		names = append(names, row.Name)
	}
	return names, err
}
