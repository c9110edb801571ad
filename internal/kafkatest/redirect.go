package kafkatest

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Redirect makes the address of a node that is down reach another node, as a reused IP address does.
// That lasts until undo is called, or the test ends.
func (n *Node) Redirect(t testing.TB, to *Node) (undo func()) {
	listener, err := net.Listen("tcp", n.Addr)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { relay(ctx, client, to.Addr) })
		}
	})
	undo = func() {
		cancel()
		listener.Close()
		running.Wait()
	}
	t.Cleanup(undo)
	return undo
}

// relay copies both ways until either side hangs up or ctx ends.
func relay(ctx context.Context, client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
		go func() {
			_, _ = io.Copy(to, from) // The other side learns of an error by the hang-up.
			hangUp()
		}()
	}
	<-ctx.Done()
}
