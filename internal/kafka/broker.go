// Package kafka sends read-only requests to single brokers. kafka-go pools and
// authenticates the connections; kmsg encodes the messages, many of which kafka-go lacks.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const clientID = "kafka_txn_exporter"

// ErrUnsupported means that the broker serves no usable version of a request.
var ErrUnsupported = errors.New("not supported by this broker")

// Security is how to connect. The zero value is plaintext.
type Security struct {
	TLS  func() (*tls.Config, error) // called for each connection
	SASL sasl.Mechanism
}

// Broker is a pool of connections to one address.
type Broker struct {
	target    net.Addr
	clusterID string
	security  Security
	meter     *Meter
	transport *kafkago.Transport

	versions atomic.Pointer[map[int16]int16]
	// buffer is for requests and replies, unless one is under way.
	buffer atomic.Pointer[buffer]
	// identified is the last connection that named the right cluster.
	identified atomic.Value
	// throttledUntil is nil unless the latest reply carried a throttle time.
	throttledUntil  atomic.Pointer[time.Time]
	preparingLogins atomic.Int32
}

// NewBroker connects on first use, and refuses a connection that reaches another cluster
// than clusterID, unless that is empty. Each broker has a Transport of its own, so that
// no request depends on a bootstrap connection or on kafka-go's view of the cluster.
func NewBroker(addr, clusterID string, security Security, meter *Meter) *Broker {
	b := &Broker{target: kafkago.TCP(addr), clusterID: clusterID, security: security, meter: meter}
	b.transport = &kafkago.Transport{
		Dial:           b.dial,
		ClientID:       clientID,
		IdleTimeout:    3 * time.Minute,
		MetadataTTL:    2 * time.Minute,
		MetadataTopics: []string{}, // keeps kafka-go's own refresh to the broker list
	}
	if security.SASL != nil {
		b.transport.SASL = countedMechanism{security.SASL, &b.preparingLogins}
	}
	return b
}

// countedMechanism counts the logins that wait for a ticket or a token, so that a timeout is not put down to the broker.
type countedMechanism struct {
	sasl.Mechanism
	preparing *atomic.Int32
}

func (m countedMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	m.preparing.Add(1)
	defer m.preparing.Add(-1)
	return m.Mechanism.Start(ctx)
}

func (b *Broker) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	dial := (&net.Dialer{}).DialContext
	if b.security.TLS != nil {
		config, err := b.security.TLS()
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{Config: config}).DialContext
	}
	conn, err := dial(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &guard{Conn: conn, observe: b.observe, meter: b.meter}, nil
}

// observe learns from every reply, those to kafka-go's own requests included.
func (b *Broker) observe(resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.ApiVersionsResponse:
		versions := make(map[int16]int16, len(reads))
		for _, served := range resp.ApiKeys {
			key := kmsg.Key(served.ApiKey)
			if usable, ok := reads[key]; ok && served.MaxVersion >= usable.min && served.MinVersion <= usable.max {
				versions[served.ApiKey] = min(served.MaxVersion, usable.max)
			}
		}
		b.versions.Store(&versions)
	case kmsg.ThrottleResponse:
		var until *time.Time
		if millis, _ := resp.Throttle(); millis > 0 {
			until = new(time.Now().Add(time.Duration(millis) * time.Millisecond))
		}
		b.throttledUntil.Store(until)
	}
}

// Close drops the connections.
func (b *Broker) Close() { b.transport.CloseIdleConnections() }

// Version is the version of a request that will be sent, as of the latest connection.
// No field or method here has a kmsg.Key: reflection could then reach its methods, which link every message.
func (b *Broker) Version(key int16) (version int16, served bool) {
	if versions := b.versions.Load(); versions != nil {
		version, served = (*versions)[key]
	}
	return version, served
}

// Throttle is how much longer the broker has asked the exporter to send nothing.
func (b *Broker) Throttle() time.Duration {
	if until := b.throttledUntil.Load(); until != nil {
		return max(time.Until(*until), 0)
	}
	return 0
}

// Request sends req once the throttle time is over. It must not be touched after an error.
func (b *Broker) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if wait := b.Throttle(); wait > 0 {
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return nil, ErrThrottled
		}
		time.Sleep(wait)
	}
	reply, err := b.transport.RoundTrip(ctx, b.target, &exchange{broker: b, req: req})
	// Brokers close connections that are idle or whose SASL session has expired. The new one may then have a stale ticket.
	for _, curable := range []func(error) bool{closedByPeer, b.refusedStaleLogin} {
		if curable(err) {
			b.Close()
			reply, err = b.transport.RoundTrip(ctx, b.target, &exchange{broker: b, req: req})
		}
	}
	if err != nil {
		return nil, b.explain(err)
	}
	if resp := reply.(*exchange).resp; resp != nil {
		return resp, nil
	}
	return nil, fmt.Errorf("%s is %w", kmsg.NameForKey(req.Key()), ErrUnsupported)
}

// refusedStaleLogin reports whether a refused login is worth another try, because the mechanism had kept something and has now dropped it.
func (b *Broker) refusedStaleLogin(err error) bool {
	_, refused := errors.AsType[loginRefusal](err)
	caching, caches := b.security.SASL.(interface{ DropTickets() bool })
	return refused && caches && caching.DropTickets()
}
