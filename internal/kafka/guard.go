package kafka

import (
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxSetupReplyBytes bounds the replies to kafka-go's own requests: versions, SASL and the broker list.
const maxSetupReplyBytes = 1 << 20

// guard sits under kafka-go on every connection. It holds all requests to the allow-list,
// and vets the replies that kafka-go decodes, because its decoder allocates whatever
// length the peer names: a few stray bytes would take gigabytes.
type guard struct {
	net.Conn
	observe   func(kmsg.Response) // is shown each vetted reply
	meter     *Meter
	request   requestHeader
	unwritten int    // bytes left of the request being written
	unvetted  bool   // the next reply is for kafka-go
	vetted    []byte // what it has yet to read of that reply
}

func (g *guard) Write(p []byte) (int, error) {
	if g.unwritten == 0 {
		g.request = parseHeader(p)
		key := g.request.key
		_, isRead := reads[key]
		if len(p) < requestHeaderBytes || !isRead && key != kmsg.SASLHandshake && key != kmsg.SASLAuthenticate {
			return 0, fmt.Errorf("refusing to send %s: it is not on the list of reads", key.Name())
		}
		g.unwritten = 4 + g.request.size
		g.meter.sent(key, g.unwritten)
		g.unvetted = g.request.correlationID&ownBit == 0
	}
	n, err := g.Conn.Write(p)
	g.unwritten -= n
	return n, err
}

func (g *guard) Read(p []byte) (n int, err error) {
	defer func() { g.meter.received(g.request.key, n) }()
	if g.unvetted {
		frame, err := readFrame(g.Conn, nil, g.request.correlationID, maxSetupReplyBytes)
		if err != nil {
			return 0, err
		}
		resp := g.request.key.Response()
		resp.SetVersion(g.request.version)
		if err := decode(resp, frame); err != nil {
			return 0, err
		}
		g.observe(resp)
		g.vetted, g.unvetted = frame, false
	}
	if len(g.vetted) == 0 {
		return g.Conn.Read(p)
	}
	n = copy(p, g.vetted)
	g.vetted = g.vetted[n:]
	return n, nil
}
