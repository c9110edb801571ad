// Package kafka sends read-only requests to single brokers. kafka-go pools and
// authenticates the connections; kmsg encodes the messages, many of which kafka-go lacks.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const clientID = "kafka_txn_exporter"

// ErrUnsupported means that the broker serves no usable version of a request.
var ErrUnsupported = errors.New("not supported by this broker")

type versionRange struct{ min, max int16 }

// reads is the allow-list: no other request leaves the exporter, but for the SASL exchange.
// It must never hold FindCoordinator, which creates topics.
var reads = map[kmsg.Key]versionRange{
	kmsg.ApiVersions:          {0, 0},
	kmsg.Metadata:             {4, 12}, // before v4 it can create topics
	kmsg.ListOffsets:          {2, 9},  // v2 added the isolation level
	kmsg.DescribeProducers:    {0, 0},
	kmsg.ListTransactions:     {0, 0},
	kmsg.DescribeTransactions: {0, 0},
	kmsg.DescribeACLs:         {1, 3}, // v1 added prefix patterns
	kmsg.DescribeConfigs:      {1, 4},
	kmsg.ListGroups:           {0, 5},
	kmsg.OffsetFetch:          {2, 8}, // v2 added "all topics"
}

// Security is how to connect. The zero value is plaintext.
type Security struct {
	TLS  func() (*tls.Config, error) // called for each connection
	SASL sasl.Mechanism
}

// Broker is a pool of connections to one address.
type Broker struct {
	Addr string

	target    net.Addr
	security  Security
	transport *kafkago.Transport
	versions  atomic.Pointer[map[kmsg.Key]int16]
}

// NewBroker connects on first use. Each broker has a Transport of its own, so that
// no request depends on a bootstrap connection or on kafka-go's view of the cluster.
func NewBroker(addr string, security Security) *Broker {
	b := &Broker{Addr: addr, target: kafkago.TCP(addr), security: security}
	b.transport = &kafkago.Transport{
		Dial:           b.dial,
		SASL:           security.SASL,
		ClientID:       clientID,
		IdleTimeout:    3 * time.Minute,
		MetadataTTL:    2 * time.Minute,
		MetadataTopics: []string{}, // keeps kafka-go's own refresh to the broker list
	}
	return b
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
	return newGuard(conn), nil
}

// Close drops the connections.
func (b *Broker) Close() { b.transport.CloseIdleConnections() }

// Ping checks that the broker answers, and learns the versions that it serves.
func (b *Broker) Ping(ctx context.Context) error {
	resp, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, b)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
		return err
	}
	versions := make(map[kmsg.Key]int16, len(reads))
	for _, served := range resp.ApiKeys {
		key := kmsg.Key(served.ApiKey)
		if usable, ok := reads[key]; ok && served.MaxVersion >= usable.min && served.MinVersion <= usable.max {
			versions[key] = min(served.MaxVersion, usable.max)
		}
	}
	b.versions.Store(&versions)
	return nil
}

// Version is the version of a request that will be sent, as of the last Ping.
func (b *Broker) Version(key kmsg.Key) (version int16, served bool) {
	if key == kmsg.ApiVersions {
		return 0, true
	}
	if versions := b.versions.Load(); versions != nil {
		version, served = (*versions)[key]
	}
	return version, served
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// Request implements kmsg.Requestor.
func (b *Broker) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	key := kmsg.Key(req.Key())
	version, served := b.Version(key)
	if !served {
		return nil, fmt.Errorf("%s is %w", key.Name(), ErrUnsupported)
	}
	req.SetVersion(version)
	sent := &exchange{key: key, frame: borrowBuffer()}
	*sent.frame = formatter.AppendRequest(*sent.frame, req, ownCorrelationID())

	reply, err := b.transport.RoundTrip(ctx, b.target, sent)
	if closedByPeer(err) {
		// Brokers close connections that are idle or whose SASL session has expired.
		b.Close()
		reply, err = b.transport.RoundTrip(ctx, b.target, sent)
	}
	if err != nil {
		// The buffer is not returned: an abandoned exchange may still be reading it.
		return nil, b.explain(err)
	}
	body := reply.(*exchange).frame
	defer buffers.Put(sent.frame)
	defer buffers.Put(body)
	resp := req.ResponseKind()
	return resp, decode(resp, *body)
}

// exchange carries an encoded request, or its reply, through kafka-go untouched.
type exchange struct {
	key   kmsg.Key
	frame *[]byte
}

func (e *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(e.key) } //nolint:revive // kafka-go's name

// Broker picks the connection to the Transport's own address.
func (*exchange) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: -1}, nil
}

func (*exchange) Required(map[protocol.ApiKey]int16) bool { return true }

func (e *exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if _, err := conn.Write(*e.frame); err != nil {
		return nil, err
	}
	reply := &exchange{key: e.key, frame: borrowBuffer()}
	var err error
	*reply.frame, err = readFrame(conn, *reply.frame, parseHeader(*e.frame).correlationID, MaxReplyBytes)
	return reply, err
}
