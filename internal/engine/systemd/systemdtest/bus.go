package systemdtest

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	prefix      = "org.freedesktop.systemd1"
	managerPath = "/org/freedesktop/systemd1"
)

// listen serves a private socket until the test ends. A connection that the task leaves open fails the test.
func (m *Manager) listen(path string) {
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	listener, err := net.Listen("unix", path)
	m.must(err)
	var connections sync.WaitGroup
	connections.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Go(func() { m.serve(conn) })
		}
	})
	m.host.T.Cleanup(func() {
		_ = listener.Close()
		closed := make(chan struct{})
		go func() { connections.Wait(); close(closed) }()
		select {
		case <-closed:
		case <-time.After(10 * time.Second):
			m.host.T.Error("the connection to systemd was not closed")
		}
	})
}

func (m *Manager) serve(conn net.Conn) {
	defer conn.Close()
	input := bufio.NewReader(conn)
	for _, reply := range []string{"REJECTED EXTERNAL\r\n", "DATA\r\n", "OK 0123456789abcdef\r\n", ""} {
		_, _ = input.ReadString('\n')
		_, _ = io.WriteString(conn, reply)
	}
	for {
		call, err := dbus.DecodeMessage(input)
		if err != nil {
			return
		}
		method := call.Headers[dbus.FieldMember].Value().(string)
		m.mutex.Lock()
		body, failure := m.answer(call.Headers[dbus.FieldPath].Value().(dbus.ObjectPath), method, call.Body)
		messages := m.signals
		m.signals = nil
		m.mutex.Unlock()
		if method == "Reexecute" {
			return
		}
		reply := message(dbus.TypeMethodReply, map[dbus.HeaderField]any{dbus.FieldReplySerial: call.Serial()}, body...)
		if failure != "" {
			reply = message(dbus.TypeError, map[dbus.HeaderField]any{dbus.FieldReplySerial: call.Serial(), dbus.FieldErrorName: failure}, failure)
		}
		// The signals go first, so the client has them all when its call returns.
		for _, next := range append(messages, reply) {
			if err := next.EncodeTo(conn, binary.LittleEndian); err != nil {
				m.host.T.Errorf("cannot answer %s: %v", method, err)
			}
		}
	}
}

func (m *Manager) signal(path dbus.ObjectPath, from, name string, body ...any) {
	headers := map[dbus.HeaderField]any{dbus.FieldPath: path, dbus.FieldInterface: from, dbus.FieldMember: name}
	m.signals = append(m.signals, message(dbus.TypeSignal, headers, body...))
}

func message(kind dbus.Type, headers map[dbus.HeaderField]any, body ...any) *dbus.Message {
	if len(body) > 0 {
		headers[dbus.FieldSignature] = dbus.SignatureOf(body...)
	}
	return &dbus.Message{Type: kind, Headers: variants(headers), Body: body}
}

func variants[K comparable](values map[K]any) map[K]dbus.Variant {
	wrapped := map[K]dbus.Variant{}
	for key, v := range values {
		wrapped[key] = dbus.MakeVariant(v)
	}
	return wrapped
}

// answer returns the reply's body, or else the name of an error.
func (m *Manager) answer(path dbus.ObjectPath, method string, args []any) (body []any, failure string) {
	switch verb, _, _ := strings.Cut(strings.ToLower(method), "unit"); method {
	case "GetAll":
		name, _ := url.PathUnescape(strings.ReplaceAll(filepath.Base(string(path)), "_", "%"))
		return []any{variants(m.unit(name).properties)}, ""
	case "Reload", "Reexecute":
		m.calls = append(m.calls, "daemon-"+verb)
		m.reload()
	case "StartUnit", "StopUnit", "RestartUnit", "ReloadUnit":
		return m.runJob(verb, args[0].(string))
	case "ResetFailedUnit":
		if u := m.unit(args[0].(string)); u.properties["ActiveState"] == "failed" {
			u.setState("inactive")
		}
	case "GetUnitFileState":
		if state := m.fileState(args[0].(string)); state != "" {
			return []any{state}, ""
		}
		return nil, "org.freedesktop.DBus.Error.FileNotFound"
	case "EnableUnitFiles", "DisableUnitFiles", "MaskUnitFiles", "UnmaskUnitFiles":
		return []any{m.changeLinks(verb, args[0].([]string)[0])}, ""
	case "ListUnitsByPatterns":
		return []any{m.listUnits(args[0].([]string), args[1].([]string)[0])}, ""
	case "ListUnitFilesByPatterns":
		return []any{m.listFiles(args[1].([]string)[0])}, ""
	default:
		return nil, "org.freedesktop.DBus.Error.UnknownMethod"
	}
	return nil, ""
}
