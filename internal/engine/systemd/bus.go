package systemd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// This file talks to systemd through godbus. go-systemd's client opens two connections, so it cannot tell whether
// a unit changed before or after its job ended.

const (
	busName          = "org.freedesktop.systemd1"
	managerPath      = dbus.ObjectPath("/org/freedesktop/systemd1")
	managerInterface = busName + ".Manager"
	propertiesPrefix = "org.freedesktop.DBus.Properties."

	// answerTimeout allows for a reload, during which the manager does not answer.
	answerTimeout = 90 * time.Second
	// leastAnswerTimeout gives a busy manager time to answer, even if the timeout for a job is short.
	leastAnswerTimeout = 10 * time.Second
)

// endpoint is the manager's private socket, which needs no dbus-daemon, or the socket of a bus.
type endpoint struct {
	socket string
	isBus  bool
}

func (m *Manager) callTimeout() time.Duration {
	if m.Timeout > 0 {
		return max(m.Timeout, leastAnswerTimeout)
	}
	return answerTimeout
}

func (m *Manager) dial() error {
	socket, err := net.DialTimeout("unix", m.endpoint.socket, m.callTimeout())
	if err != nil {
		return err
	}
	conn, err := dbus.NewConn(&handshake{Conn: socket, input: bufio.NewReaderSize(socket, 64<<10)}, dbus.WithSignalHandler(m.events))
	if err != nil {
		return err
	}
	defer expireAfter(socket, m.callTimeout()).Stop()
	err = conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))})
	if err == nil && m.endpoint.isBus {
		err = conn.Hello()
	}
	if err != nil {
		_ = conn.Close()
		return err
	}
	m.conn, m.subscribed = conn, !m.endpoint.isBus
	return nil
}

// expireAfter makes reads and writes fail with os.ErrDeadlineExceeded once the time has passed.
func expireAfter(socket net.Conn, timeout time.Duration) *time.Timer {
	return time.AfterFunc(timeout, func() { _ = socket.SetDeadline(time.Unix(1, 0)) })
}

// retry calls done until it returns true, and returns false if the manager's time to answer ends first.
func (m *Manager) retry(done func() bool) bool {
	for began := m.Host.Now(); !done(); m.Host.Sleep(50 * time.Millisecond) {
		if m.Host.Since(began) > m.callTimeout() {
			return false
		}
	}
	return true
}

// redial connects again. A manager closes its sockets while it executes itself again.
func (m *Manager) redial() (err error) {
	_ = m.conn.Close()
	if !m.retry(func() bool { err = m.dial(); return err == nil }) {
		return fmt.Errorf("systemd closed the connection and has not come back: %w", err)
	}
	return nil
}

// handshake sends BEGIN together with the last line of authentication, as systemd's own clients do.
// If the manager gets BEGIN and the first call in one read, it never answers that call.
type handshake struct {
	net.Conn
	// input is buffered because godbus reads a few bytes at a time, and a reload sends the properties of every unit.
	input *bufio.Reader
	done  bool
}

func (h *handshake) Write(data []byte) (int, error) {
	const begin = "BEGIN\r\n"
	switch {
	case h.done:
	case string(data) == begin:
		h.done = true
		return len(data), nil
	case string(data) == "DATA\r\n":
		_, err := h.Conn.Write([]byte(string(data) + begin))
		return len(data), err
	}
	return h.Conn.Write(data)
}

// Read returns single bytes during authentication. Otherwise godbus would lose a signal that follows the last line.
func (h *handshake) Read(data []byte) (int, error) {
	if !h.done && len(data) > 1 {
		data = data[:1]
	}
	return h.input.Read(data)
}

func (m *Manager) callOnce(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(m.Host.Context, m.callTimeout())
	defer cancel()
	began := m.Host.Now()
	call := m.conn.Object(busName, path).CallWithContext(ctx, method, 0, args...)
	m.Host.Traced(began, describeCall(path, method, args), cmp.Or(errorName(call.Err), "done"))
	if errors.Is(call.Err, context.DeadlineExceeded) {
		call.Err = fmt.Errorf("systemd did not answer in %s: %w", m.callTimeout(), os.ErrDeadlineExceeded)
	}
	return call
}

// describeCall shows only the first argument, which names a unit. A later one can be an environment.
func describeCall(path dbus.ObjectPath, method string, args []any) string {
	text := "systemd " + method[strings.LastIndex(method, ".")+1:]
	if path != managerPath {
		return text + " " + string(path)
	}
	if len(args) > 0 {
		text += fmt.Sprint(" ", args[0])
	}
	return text
}

// callOn calls a method. If the manager has dropped the connection, it connects and calls again.
func (m *Manager) callOn(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	call := m.callOnce(path, method, args...)
	if call.Err != nil && m.Host.Context.Err() == nil && errorName(call.Err) == "" && !errors.Is(call.Err, os.ErrDeadlineExceeded) {
		if call.Err = m.redial(); call.Err == nil {
			call = m.callOnce(path, method, args...)
		}
	}
	switch errorName(call.Err) {
	case "org.freedesktop.DBus.Error.AccessDenied", "org.freedesktop.DBus.Error.InteractiveAuthorizationRequired":
		call.Err = fmt.Errorf("%w (system units need `become: true`)", call.Err)
	}
	return call
}

func (m *Manager) call(method string, args ...any) *dbus.Call {
	return m.callOn(managerPath, managerInterface+"."+method, args...)
}

// subscribe asks the bus for signals. The private socket sends them without being asked.
func (m *Manager) subscribe() error {
	if m.subscribed {
		return nil
	}
	m.subscribed = true
	if err := m.conn.AddMatchSignalContext(m.Host.Context, dbus.WithMatchSender(busName)); err != nil {
		return err
	}
	return m.call("Subscribe").Err
}

// errorName returns the name of an error that the other side sent, or "".
func errorName(err error) string {
	var answer dbus.Error
	errors.As(err, &answer)
	return answer.Name
}
