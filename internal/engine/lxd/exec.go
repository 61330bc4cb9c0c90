package lxd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/canonical/lxd/shared/api"
	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"
)

// Exec runs a command in an instance until its output ends. It does not report the command's exit status.
func (c *Client) Exec(instance string, request api.InstanceExecPost, stdin io.Reader, stdout, stderr io.Writer) error {
	request.WaitForWS = true
	operation, err := c.begin(http.MethodPost, c.Instances().path(instance, "exec"), request, "")
	if err != nil || operation == nil {
		// Connect has the better message if the server cannot be reached or does not trust us.
		if connected, err := c.Connect(c.host); err != nil {
			return err
		} else if !connected.Trusted() {
			return connected.RequireTrust()
		}
		return fmt.Errorf("LXD at %s says of %s in the project %s: %w",
			c.Address, instance, cmp.Or(c.Project, "default"), cmp.Or(err, errors.New("it started no command")))
	}
	output := &watchedWriter{Writer: stdout}
	if err := c.relay(operation, stdin, output, stderr); err != nil || output.wrote {
		return err
	}
	// With no output, the command may never have started. Only the operation knows why.
	if err := c.wait(operation.ID); err != nil {
		return fmt.Errorf("LXD cannot run %s: %w", request.Command[0], err)
	}
	return nil
}

// relay carries the streams. The library's own ExecInstance cannot be used: it takes a cut stream for a finished one.
func (c *Client) relay(operation *api.Operation, stdin io.Reader, stdout, stderr io.Writer) error {
	secrets, _ := operation.Metadata["fds"].(map[string]any)
	// LXD kills the command if the control stream breaks, as it does when we are killed.
	// It is opened first, because the command starts as soon as the other three are open.
	names := []string{api.SecretNameControl, "0", "1", "2"}
	streams := make([]*websocket.Conn, len(names))
	open := func(i int) (err error) {
		secret, _ := secrets[names[i]].(string)
		streams[i], err = c.server.GetOperationWebsocket(operation.ID, secret)
		return err
	}
	closeAll := func() {
		for _, stream := range streams {
			if stream != nil {
				goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
				_ = stream.WriteControl(websocket.CloseMessage, goodbye, c.host.Now().Add(100*time.Millisecond))
				_ = stream.Close()
			}
		}
	}
	defer closeAll()
	var opening errgroup.Group
	err := open(0)
	for i := 1; i < len(names) && err == nil; i++ {
		opening.Go(func() error { return open(i) })
	}
	if err = cmp.Or(err, opening.Wait()); err != nil {
		return fmt.Errorf("cannot open the command's streams: %w", err)
	}
	defer context.AfterFunc(c.host.Context, closeAll)()

	for _, stream := range streams[:2] {
		go func() { _ = receive(stream, io.Discard) }() // Reading answers the server's pings.
	}
	go send(streams[1], stdin)
	var outputs errgroup.Group
	outputs.Go(func() error {
		err := receive(streams[2], stdout)
		if err != nil {
			closeAll()
		}
		return err
	})
	outputs.Go(func() error { return receive(streams[3], stderr) })
	return outputs.Wait()
}

// send copies input to a stream. A command need not read it all, so a failure is no error.
func send(stream *websocket.Conn, input io.Reader) {
	buffer := make([]byte, 128<<10)
	for {
		size, err := input.Read(buffer)
		if size > 0 && stream.WriteMessage(websocket.BinaryMessage, buffer[:size]) != nil {
			return
		}
		if err != nil {
			_ = stream.WriteMessage(websocket.TextMessage, nil)
			return
		}
	}
}

// receive copies a stream to its end, which LXD marks with a text message.
func receive(stream *websocket.Conn, output io.Writer) error {
	buffer := make([]byte, 128<<10)
	for {
		kind, message, err := stream.NextReader()
		if kind == websocket.TextMessage || websocket.IsCloseError(err, websocket.CloseNormalClosure) {
			return nil
		}
		if err == nil {
			_, err = io.CopyBuffer(output, message, buffer)
		}
		if err != nil {
			return fmt.Errorf("the stream from LXD broke: %w", err)
		}
	}
}

// watchedWriter records whether anything was written.
type watchedWriter struct {
	io.Writer
	wrote bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.wrote = true
	return w.Writer.Write(data)
}
