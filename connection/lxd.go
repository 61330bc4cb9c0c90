package connection

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"github.com/canonical/lxd/shared/api"
	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"gopack/internal/lxdapi"
	"gopack/internal/python/shellwords"
)

type lxdEngine struct {
	lxdapi.Target
	// Su is the program that switches to a user other than root. LXD itself knows only numbers.
	Su string `json:"su"`
}

func (e *lxdEngine) run(ctx context.Context, p process) error {
	client, instance, err := e.connect(ctx, p.Container)
	if err != nil {
		return err
	}
	request := api.InstanceExecPost{Command: e.asUser(p), WaitForWS: true, Environment: p.Env, Cwd: p.Dir}
	operation, err := client.Begin(http.MethodPost, client.Path("instances", instance, "exec"), request, "")
	if err != nil || operation == nil {
		// A greeting, skipped so far for speed, tells a server that is out of reach or distrusts us.
		if greeted, err := client.Connect(ctx); err != nil {
			return err
		} else if !greeted.Trusted() {
			return greeted.RequireTrust()
		}
		return fmt.Errorf("LXD at %s says of %s in the project %s: %s",
			client.Address, instance, cmp.Or(client.Project, "default"), reason(err, "it started no command"))
	}
	started := &witness{Writer: p.stdout}
	p.stdout = started
	if err := relay(ctx, client, operation, p); err != nil || started.wrote {
		return err
	}
	// Only the operation knows why nothing ran.
	if err := client.Wait(operation.ID); err != nil {
		return fmt.Errorf("LXD cannot run %s: %w", request.Command[0], err)
	}
	return nil
}

func (e *lxdEngine) connect(ctx context.Context, name string) (*lxdapi.Client, string, error) {
	target := e.Target
	for _, path := range []*string{&target.ConfigDir, &target.ServerCert, &target.ClientCert, &target.ClientKey} {
		*path = thehost.TODO().ExpandPath(*path)
	}
	// `local` is what an inventory says when it means no remote in particular.
	if target.Remote == lxdapi.Local && (target.URL != "" || strings.Contains(name, ":")) {
		target.Remote = ""
	}
	instance, err := target.TakeName(name)
	if err != nil {
		return nil, "", err
	}
	// An instance's name has no dots, so c1.example.com in an inventory is c1.
	instance, _, _ = strings.Cut(instance, ".")
	endpoint, err := target.Resolve()
	if err != nil {
		return nil, "", err
	}
	client, err := endpoint.Open(ctx)
	return client, instance, err
}

func (e *lxdEngine) asUser(p process) []string {
	if p.User == "" || p.User == "root" {
		return p.argv
	}
	script := "exec " + shellwords.Join(p.argv)
	if p.Dir == "" {
		// LXD starts in root's home, which the user may not enter.
		script = "cd 2>/dev/null || cd /; " + script
	}
	if e.Su != "" {
		return []string{e.Su, p.User, "-c", script}
	}
	return []string{"su", "-s", p.Shell, p.User, "-c", script}
}

// relay carries the streams. The library's own ExecInstance cannot be used: it takes a cut stream for a finished one.
func relay(ctx context.Context, client *lxdapi.Client, operation *api.Operation, p process) error {
	secrets, _ := operation.Metadata["fds"].(map[string]any)
	// LXD kills the command if the control stream breaks, as it does when we are killed.
	// That one comes first, because the command starts as soon as the others are there.
	names := []string{api.SecretNameControl, "0", "1", "2"}
	streams := make([]*websocket.Conn, len(names))
	open := func(i int) (err error) {
		secret, _ := secrets[names[i]].(string)
		streams[i], err = client.Stream(operation.ID, secret)
		return err
	}
	closeAll := func() {
		for _, stream := range streams {
			if stream != nil {
				goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
				_ = stream.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(100*time.Millisecond))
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
	defer context.AfterFunc(ctx, closeAll)()

	for _, stream := range streams[:2] {
		go func() { _ = receive(stream, io.Discard) }() // Reading answers the server's pings.
	}
	go send(streams[1], p.stdin)
	var outputs errgroup.Group
	outputs.Go(func() error {
		err := receive(streams[2], p.stdout)
		if err != nil {
			closeAll()
		}
		return err
	})
	outputs.Go(func() error { return receive(streams[3], p.stderr) })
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

// witness notes whether anything was written.
type witness struct {
	io.Writer
	wrote bool
}

func (w *witness) Write(data []byte) (int, error) {
	w.wrote = true
	return w.Writer.Write(data)
}
