package docker

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptrace"
	"sync/atomic"

	"gopack/internal/host/memory"
)

// The library reads a whole answer into memory, and lets nobody wrap a response. So the limit is kept on the connection.

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// limitedConn fails a read once the answer that it carries is too large.
type limitedConn struct {
	net.Conn
	// read counts the bytes of the present answer. It is nil while the connection carries a stream, which may have any length.
	read atomic.Pointer[atomic.Int64]
}

func limited(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &limitedConn{Conn: conn}, nil
	}
}

func (c *limitedConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if read := c.read.Load(); read != nil {
		if err := memory.Answer.Check(read.Add(int64(n))); err != nil {
			return 0, fmt.Errorf("the Docker daemon's answer %w", err)
		}
	}
	return n, err
}

// CloseWrite tells an exec that its input has ended.
func (c *limitedConn) CloseWrite() error {
	if half, can := c.Conn.(interface{ CloseWrite() error }); can {
		return half.CloseWrite()
	}
	return nil
}

// withAnswerLimit limits the answers to the requests that are made with the context, until done is called.
func withAnswerLimit(ctx context.Context) (_ context.Context, done func()) {
	var used []*limitedConn
	read := new(atomic.Int64)
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if secure, is := info.Conn.(*tls.Conn); is {
			info.Conn = secure.NetConn()
		}
		if conn, is := info.Conn.(*limitedConn); is {
			used = append(used, conn)
			conn.read.Store(read)
		}
	}}
	return httptrace.WithClientTrace(ctx, trace), func() {
		for _, conn := range used {
			conn.read.CompareAndSwap(read, nil)
		}
	}
}
