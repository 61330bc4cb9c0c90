package units

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/godbus/dbus/v5"
)

// go-systemd's client opens two connections and cannot show a unit's changes in order with its jobs' ends,
// so this file speaks to the manager through godbus, on which that client is built.

const (
	busName          = "org.freedesktop.systemd1"
	managerPath      = dbus.ObjectPath("/org/freedesktop/systemd1")
	managerInterface = busName + ".Manager"
	propertiesPrefix = "org.freedesktop.DBus.Properties."

	// answerPatience is as long as a reload may take, during which the manager answers nobody.
	answerPatience = 90 * time.Second
	// leastPatience keeps a short timeout for a job from failing on a busy manager.
	leastPatience = 10 * time.Second
)

// endpoint is a socket of the manager's own, which needs no dbus-daemon, or of a bus.
type endpoint struct {
	socket string
	isBus  bool
}

func (m *Manager) patience() time.Duration {
	if m.Timeout > 0 {
		return max(m.Timeout, leastPatience)
	}
	return answerPatience
}

func (m *Manager) dial() error {
	socket, err := net.DialTimeout("unix", m.endpoint.socket, m.patience())
	if err != nil {
		return err
	}
	conn, err := dbus.NewConn(&handshake{Conn: socket, input: bufio.NewReaderSize(socket, 64<<10)}, dbus.WithSignalHandler(m.events))
	if err != nil {
		return err
	}
	_ = socket.SetDeadline(time.Now().Add(m.patience()))
	err = conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))})
	if err == nil && m.endpoint.isBus {
		err = conn.Hello()
	}
	if err != nil {
		_ = conn.Close()
		return err
	}
	_ = socket.SetDeadline(time.Time{})
	m.conn, m.subscribed = conn, !m.endpoint.isBus
	return nil
}

// redial waits for a manager that is executing itself again, which closes its own sockets.
func (m *Manager) redial() error {
	_ = m.conn.Close()
	for deadline := time.Now().Add(m.patience()); ; time.Sleep(50 * time.Millisecond) {
		if err := m.dial(); err == nil {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("systemd closed the connection and has not come back: %w", err)
		}
	}
}

// handshake sends BEGIN along with the last line of authentication, as systemd's own clients do. Were BEGIN to reach
// the manager in one read with the first call, that call would lie in its buffer unanswered.
type handshake struct {
	net.Conn
	// input is buffered since godbus reads a few bytes at a time, and a reload signals every unit's properties.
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

// Read keeps the handshake's buffer from swallowing a signal that follows the last line.
func (h *handshake) Read(data []byte) (int, error) {
	if !h.done && len(data) > 1 {
		data = data[:1]
	}
	return h.input.Read(data)
}

func (m *Manager) callOnce(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(m.ctx, m.patience())
	defer cancel()
	call := m.conn.Object(busName, path).CallWithContext(ctx, method, 0, args...)
	if errors.Is(call.Err, context.DeadlineExceeded) {
		call.Err = fmt.Errorf("systemd did not answer in %s: %w", m.patience(), os.ErrDeadlineExceeded)
	}
	return call
}

// callOn calls a method, once more if the manager dropped the connection.
func (m *Manager) callOn(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	call := m.callOnce(path, method, args...)
	if call.Err != nil && m.ctx.Err() == nil && errorName(call.Err) == "" && !errors.Is(call.Err, os.ErrDeadlineExceeded) {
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

// subscribe asks for the signals, which the manager's own socket sends unasked.
func (m *Manager) subscribe() error {
	if m.subscribed {
		return nil
	}
	m.subscribed = true
	if err := m.conn.AddMatchSignalContext(m.ctx, dbus.WithMatchSender(busName)); err != nil {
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
