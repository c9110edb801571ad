package kafka

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// OtherClusterError means that an address has reached a broker of another cluster.
type OtherClusterError struct{ Want, Got string }

func (e OtherClusterError) Error() string {
	return fmt.Sprintf("it reaches another cluster: the cluster id is %q, not %q", e.Got, e.Want)
}

// MetadataOf asks for some topics, and creates none. With none, it is the
// cheapest request that names the cluster and carries a throttle time.
func MetadataOf(topics ...string) *kmsg.MetadataRequest {
	req := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}
	for _, name := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return req
}

// PartlyDecoded is a reply to Metadata that keeps its topics elsewhere.
type PartlyDecoded interface{ Metadata() *kmsg.MetadataResponse }

// ClusterID is empty if the server has none.
func ClusterID(resp *kmsg.MetadataResponse) string {
	if resp.ClusterID == nil {
		return ""
	}
	return *resp.ClusterID
}

// exchange borrows one of kafka-go's connections for a request that kmsg encodes.
type exchange struct {
	broker *Broker
	req    kmsg.Request
	resp   kmsg.Response // nil if the broker serves no usable version
}

func (e *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(e.req.Key()) } //nolint:revive // kafka-go's name

// Broker picks the connection to the Transport's own address.
func (*exchange) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: -1}, nil
}

func (*exchange) Required(map[protocol.ApiKey]int16) bool { return true }

// RawExchange has each new connection name its cluster first, because an address can change hands at any time.
func (e *exchange) RawExchange(conn io.ReadWriter) (_ protocol.Message, err error) {
	if e.req.Key() != int16(kmsg.Metadata) && e.broker.identified.Load() != conn {
		if _, err := e.broker.send(conn, MetadataOf()); err != nil {
			return nil, err
		}
	}
	e.resp, err = e.broker.send(conn, e.req)
	return e, err
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// oversizedFor is many collections' worth of requests.
const oversizedFor = 200

// buffer serves one request and its reply at a time.
type buffer struct {
	bytes     []byte
	smallUses int // in a row
}

func (b *buffer) dropIfOversized() {
	if b.smallUses++; cap(b.bytes) <= 4*len(b.bytes) {
		b.smallUses = 0
	} else if b.smallUses >= oversizedFor {
		*b = buffer{}
	}
}

func (b *Broker) send(conn io.ReadWriter, req kmsg.Request) (kmsg.Response, error) {
	version, served := b.Version(req.Key())
	if !served {
		return nil, nil
	}
	req.SetVersion(version)
	buffer, correlationID := cmp.Or(b.buffer.Swap(nil), new(buffer)), ownCorrelationID()
	defer b.buffer.Store(buffer)
	buffer.bytes = formatter.AppendRequest(buffer.bytes[:0], req, correlationID)
	if _, err := conn.Write(buffer.bytes); err != nil {
		return nil, err
	}
	limit := int64(MaxReplyBytes)
	if bounded, ok := req.(Bounded); ok {
		limit = bounded.MaxReplyBytes()
	}
	frame, err := readFrame(conn, buffer.bytes[:0], correlationID, limit)
	if err != nil {
		return nil, err
	}
	switch kmsg.Key(req.Key()) {
	case kmsg.ListOffsets, kmsg.OffsetFetch: // Other large replies are rare.
		buffer.bytes = frame
	case kmsg.DescribeGroups: // No other reply has fields of bytes.
		frame = slices.Clone(frame)
	}
	buffer.dropIfOversized()
	resp := req.ResponseKind()
	if err := decode(resp, frame); err != nil {
		return nil, err
	}
	b.observe(resp)
	metadata, _ := resp.(*kmsg.MetadataResponse)
	if partly, ok := resp.(PartlyDecoded); ok {
		metadata = partly.Metadata()
	}
	if metadata != nil {
		if id := ClusterID(metadata); b.clusterID != "" && id != b.clusterID {
			return nil, OtherClusterError{Want: b.clusterID, Got: id}
		}
		b.identified.Store(conn)
	}
	return resp, nil
}
