package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"gopack/internal/host"
)

// sshDialer reaches a daemon as the docker program does: through `docker system dial-stdio` on its host.
func sshDialer(h *host.Host, address string) (func(context.Context, string, string) (net.Conn, error), error) {
	target, err := url.Parse(address)
	if err != nil || target.Hostname() == "" || strings.Trim(target.Path, "/") != "" {
		return nil, errors.New("an SSH address is ssh://[USER@]HOST[:PORT]")
	}
	ssh, err := h.Find("ssh")
	if err != nil {
		return nil, err
	}
	args := []string{ssh, "-T", "-o", "BatchMode=yes"}
	if user := target.User.Username(); user != "" {
		args = append(args, "-l", user)
	}
	if port := target.Port(); port != "" {
		args = append(args, "-p", port)
	}
	args = append(args, "--", target.Hostname(), "docker", "system", "dial-stdio")
	return func(context.Context, string, string) (net.Conn, error) {
		return dialProgram(h, args)
	}, nil
}

// programConn is a connection to a program's standard input and output.
type programConn struct {
	*net.UnixConn
	ended   chan struct{}
	failure error
}

func dialProgram(h *host.Host, argv []string) (net.Conn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "ssh"), os.NewFile(uintptr(pair[1]), "ssh")
	defer ours.Close()
	socket, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	conn := &programConn{UnixConn: socket.(*net.UnixConn), ended: make(chan struct{})}
	go func() {
		defer theirs.Close()
		defer close(conn.ended)
		_, conn.failure = h.Run(host.Command{Argv: argv, Stdin: theirs, Stdout: theirs, Timeout: host.NoTimeout})
	}()
	return conn, nil
}

func (c *programConn) Read(buffer []byte) (int, error) {
	count, err := c.UnixConn.Read(buffer)
	return count, c.explain(err)
}

func (c *programConn) Write(data []byte) (int, error) {
	count, err := c.UnixConn.Write(data)
	return count, c.explain(err)
}

// explain says why the program failed, where the socket alone would only say that it closed.
func (c *programConn) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		select {
		case <-c.ended:
			return cmp.Or(c.failure, err)
		case <-time.After(10 * time.Second):
		}
	}
	return err
}
