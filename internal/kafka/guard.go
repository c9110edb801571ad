package kafka

import (
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxSetupReplyBytes bounds the replies to kafka-go's own requests: versions, SASL and the broker list.
const maxSetupReplyBytes = 1 << 20

// loginTimeout bounds each step of a login, which kafka-go would wait for without end.
const loginTimeout = 30 * time.Second

// guard sits under kafka-go on every connection. It holds all requests to the allow-list,
// and vets the replies that kafka-go decodes, because its decoder allocates whatever
// length the peer names: a few stray bytes would take gigabytes.
type guard struct {
	net.Conn
	observe   func(kmsg.Response) // is shown each vetted reply
	meter     *Meter
	request   requestHeader
	unwritten int      // bytes left of the request being written
	unvetted  bool     // the next reply is for kafka-go
	vetted    []byte   // what it has yet to read of that reply
	failed    error    // kafka-go reads again after an error, and would wait for a reply that is not coming
	logins    [][]byte // the SASL requests sent, until the login is over
}

func (g *guard) Write(p []byte) (int, error) {
	if g.unwritten == 0 {
		g.request = parseHeader(p)
		key := kmsg.Key(g.request.key)
		_, isRead := reads[key]
		if len(p) < requestHeaderBytes || !isRead && key != kmsg.SASLHandshake && key != kmsg.SASLAuthenticate {
			return 0, fmt.Errorf("refusing to send %s: it is not on the list of reads", key.Name())
		}
		g.unwritten = 4 + g.request.size
		g.meter.sent(g.request.key, g.unwritten)
		g.unvetted = g.request.correlationID&ownBit == 0
		if key == kmsg.SASLAuthenticate {
			g.logins = append(g.logins, nil)
		} else {
			g.logins = nil
		}
	}
	if last := len(g.logins) - 1; last >= 0 {
		g.logins[last] = append(g.logins[last], p...)
	}
	n, err := g.Conn.Write(p)
	g.unwritten -= n
	return n, err
}

func (g *guard) Read(p []byte) (n int, err error) {
	defer func() { g.meter.received(g.request.key, n) }()
	if g.unvetted {
		g.vetted, g.failed = g.vet()
		g.unvetted = false
	}
	if g.failed != nil {
		return 0, g.failed
	}
	if len(g.vetted) == 0 {
		return g.Conn.Read(p)
	}
	n = copy(p, g.vetted)
	g.vetted = g.vetted[n:]
	return n, nil
}

func (g *guard) vet() ([]byte, error) {
	key := kmsg.Key(g.request.key)
	if key == kmsg.SASLHandshake || key == kmsg.SASLAuthenticate {
		// A failure to set a deadline shows in the read.
		_ = g.SetReadDeadline(time.Now().Add(loginTimeout))
		defer func() { _ = g.SetReadDeadline(time.Time{}) }()
	}
	frame, err := readFrame(g.Conn, nil, g.request.correlationID, maxSetupReplyBytes)
	if g.logins != nil && closedByPeer(err) {
		return nil, errClosedAtLogin
	}
	if err != nil {
		return nil, err
	}
	resp := setupReply(key)
	if resp == nil {
		return nil, fmt.Errorf("kafka-go sent %s by itself, and its reply cannot be vetted", key.Name())
	}
	resp.SetVersion(g.request.version)
	if err := decode(resp, frame); err != nil {
		return nil, err
	}
	if err := refusalIn(resp, g.logins); err != nil {
		return nil, err
	}
	g.observe(resp)
	return frame, nil
}

// setupReply stands in for kmsg's Key.Response, which would link the code of every message.
func setupReply(key kmsg.Key) kmsg.Response {
	switch key {
	case kmsg.ApiVersions:
		return kmsg.NewPtrApiVersionsResponse()
	case kmsg.Metadata:
		return kmsg.NewPtrMetadataResponse()
	case kmsg.SASLHandshake:
		return kmsg.NewPtrSASLHandshakeResponse()
	case kmsg.SASLAuthenticate:
		return kmsg.NewPtrSASLAuthenticateResponse()
	default:
		return nil
	}
}
