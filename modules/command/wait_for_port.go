package command

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"
)

func (w *waiter) endpoint() string { return fmt.Sprintf("%s:%d", w.Host, w.port) }

func (w *waiter) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: max(w.ConnectTimeout, 0)}
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort(w.Host, strconv.Itoa(w.port)))
}

func (w *waiter) portClosed(ctx context.Context) (bool, error) {
	conn, err := w.dial(ctx)
	if err == nil {
		_ = conn.Close()
	}
	// If the task's own timeout ended the attempt, the port may still be open.
	deadline, _ := ctx.Deadline()
	return err != nil && ctx.Err() == nil && time.Until(deadline) > 0, nil
}

func (w *waiter) portOpen(ctx context.Context) (bool, error) {
	conn, err := w.dial(ctx)
	if err != nil {
		return false, nil
	}
	defer conn.Close()
	if w.pattern == nil {
		return true, nil
	}
	deadline, _ := ctx.Deadline()
	_ = conn.SetReadDeadline(deadline)
	var received []byte
	for chunk := make([]byte, 64<<10); ; {
		size, err := conn.Read(chunk)
		if err != nil {
			return false, nil
		}
		received = append(received[max(0, len(received)-searchOverlap):], chunk[:size]...)
		if match, err := w.pattern.Search(string(received)); match != nil || err != nil {
			return match != nil, err
		}
	}
}
