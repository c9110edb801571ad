package scripttest

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/probe"
)

// ErrRefused is the error of a broker that cannot be reached.
var ErrRefused = errors.New("connection refused")

// Request is what a broker is about to answer.
type Request struct {
	Broker int32
	kmsg.Request
}

// Is reports whether the request is of this kind.
func (r Request) Is(key kmsg.Key) bool { return r.Key() == int16(key) }

// ProbeOptions have a probe watch Topic on this cluster.
func (c *Cluster) ProbeOptions() probe.Options {
	opts := probe.Options{WatchTopic: func(name string) bool { return name == Topic }, Settings: true, AuditInterval: time.Minute}
	byAddr := map[string]int32{}
	for id := range c.Brokers {
		opts.Servers, byAddr[Addr(id)] = append(opts.Servers, Addr(id)), int32(id)
	}
	opts.Dial = func(addr, clusterID string, _ *kafka.Meter) probe.Conn { return conn{c, byAddr[addr], clusterID} }
	return opts
}

type conn struct {
	*Cluster
	broker int32
	wantID string
}

var versions = map[kmsg.Key]int16{kmsg.Metadata: 12, kmsg.ListOffsets: 9, kmsg.DescribeACLs: 3, kmsg.DescribeConfigs: 4}

func (conn) Version(key int16) (int16, bool) { return versions[kmsg.Key(key)], true }
func (conn) Throttle() time.Duration         { return 0 }
func (conn) Close()                          {}

// Request passes the request and its reply through their encodings.
func (c conn) Request(ctx context.Context, sent kmsg.Request) (kmsg.Response, error) {
	sent.SetVersion(versions[kmsg.Key(sent.Key())])
	req := kmsg.RequestForKey(sent.Key())
	req.SetVersion(sent.GetVersion())
	if err := req.ReadFrom(sent.AppendTo(nil)); err != nil {
		return nil, err
	}
	if c.Latency != nil {
		deadline, _ := ctx.Deadline()
		latency := c.Latency(Request{c.broker, req})
		if time.Sleep(min(latency, time.Until(deadline))); !time.Now().Before(deadline) {
			return nil, kafka.ErrNoAnswer
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.BeforeRequest != nil {
		if err := c.BeforeRequest(Request{c.broker, req}); err != nil {
			return nil, err
		}
	}
	switch {
	case c.Brokers[c.broker].Unreachable:
		return nil, ErrRefused
	case c.wantID != "" && c.wantID != c.ID:
		return nil, kafka.OtherClusterError{Want: c.wantID, Got: c.ID}
	}
	answer, received := node{c.Cluster, c.Brokers[c.broker], c.broker}.answer(req), sent.ResponseKind()
	answer.SetVersion(req.GetVersion())
	encoded := answer.AppendTo(nil)
	if bounded, ok := sent.(kafka.Bounded); ok && int64(len(encoded)) > bounded.MaxReplyBytes() {
		return nil, kafka.ReplyTooLargeError{Size: int64(len(encoded)), Limit: bounded.MaxReplyBytes()}
	}
	return received, received.ReadFrom(encoded)
}
