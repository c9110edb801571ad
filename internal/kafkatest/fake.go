package kafkatest

import (
	"maps"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Fake is an embedded cluster, for fast tests, faults and scale. It is no evidence of what Kafka does.
type Fake struct {
	*Stage
	Server *kfake.Cluster

	delays []*atomic.Int64
}

// StartFake runs a fake cluster until the test ends.
func StartFake(t testing.TB, brokers int, opts ...kfake.Opt) *Fake {
	t.Helper()
	f := &Fake{}
	listen := func(network, addr string) (net.Listener, error) {
		listener, err := net.Listen(network, addr)
		f.delays = append(f.delays, new(atomic.Int64))
		return slowListener{listener, f.delays[len(f.delays)-1]}, err
	}
	var err error
	f.Server, err = kfake.NewCluster(append(opts, kfake.NumBrokers(brokers), kfake.ListenFn(listen))...)
	require.NoError(t, err)
	t.Cleanup(f.Server.Close)
	f.Stage = NewStage(t, f.Server.ListenAddrs())
	return f
}

// Delay holds back each reply of one broker.
func (f *Fake) Delay(broker int, by time.Duration) { f.delays[broker].Store(int64(by)) }

// Answer has reply answer requests of one kind until the returned function is called.
// Where reply returns nil, the cluster answers.
func Answer[Request kmsg.Request](f *Fake, reply func(Request) kmsg.Response) (stop func()) {
	var stopped atomic.Bool
	f.Server.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		f.Server.KeepControl()
		typed, wanted := req.(Request)
		if !wanted || stopped.Load() {
			return nil, nil, false
		}
		resp := reply(typed)
		if resp != nil {
			resp.SetVersion(req.GetVersion())
		}
		return resp, nil, resp != nil
	})
	return func() { stopped.Store(true) }
}

// CountRequests returns a function that gives the requests since it was last called, by name.
func (f *Fake) CountRequests() func() map[string]int {
	var mu sync.Mutex
	counts := map[string]int{}
	Answer(f, func(req kmsg.Request) kmsg.Response {
		mu.Lock()
		defer mu.Unlock()
		counts[kmsg.NameForKey(req.Key())]++
		return nil
	})
	return func() map[string]int {
		mu.Lock()
		defer mu.Unlock()
		defer clear(counts)
		return maps.Clone(counts)
	}
}

// Total sums counts of requests.
func Total(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

type slowListener struct {
	net.Listener
	delay *atomic.Int64
}

func (l slowListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return slowConn{conn, l.delay}, err
}

type slowConn struct {
	net.Conn
	delay *atomic.Int64
}

func (c slowConn) Write(p []byte) (int, error) {
	time.Sleep(time.Duration(c.delay.Load()))
	return c.Conn.Write(p)
}
