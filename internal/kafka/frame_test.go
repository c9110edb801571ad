package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// frame wraps a reply to the first request on a connection.
func frame(body []byte) []byte {
	header := binary.BigEndian.AppendUint32(nil, uint32(len(body)+4))
	return append(binary.BigEndian.AppendUint32(header, 1), body...)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// FuzzReply checks that no bytes make the reader panic, or allocate much more than arrived.
func FuzzReply(f *testing.F) {
	keys := slices.Sorted(maps.Keys(reads))
	for n, key := range keys {
		for version := reads[key].min; version <= reads[key].max; version++ {
			resp := key.Response()
			resp.SetVersion(version)
			var body []byte
			if resp.IsFlexible() {
				body = []byte{0}
			}
			whole := frame(resp.AppendTo(body))
			f.Add(uint8(n), uint8(version-reads[key].min), whole)
			f.Add(uint8(n), uint8(version-reads[key].min), whole[:len(whole)-1])
			f.Add(uint8(n), uint8(version-reads[key].min), frame(append(body, 0, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff, 0x07)))
		}
	}
	f.Add(uint8(0), uint8(0), []byte{0x05, 0, 0, 0, 0, 0, 0, 1, 0})
	f.Fuzz(func(t *testing.T, keyChoice, versionChoice uint8, data []byte) {
		key := keys[int(keyChoice)%len(keys)]
		resp := key.Response()
		resp.SetVersion(reads[key].min + int16(versionChoice)%(reads[key].max-reads[key].min+1))
		allocated := allocatedBy(func() {
			if read, err := readFrame(bytes.NewReader(data), nil, 1, MaxReplyBytes); err == nil {
				require.Equal(t, data[:len(read)], read)
				_ = decode(resp, read) // Any verdict will do.
			}
		})
		require.Less(t, allocated, uint64(3*trustedBytes+500*len(data)))
	})
}

// impostor answers the first request on each connection with fixed bytes.
func impostor(t *testing.T, reply []byte) *Broker {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 1024))
			_, _ = conn.Write(reply)
			conn.Close()
		}
	}()
	broker := NewBroker(listener.Addr().String(), "", Security{}, new(Meter))
	t.Cleanup(broker.Close)
	return broker
}

func TestNonsenseOnThePortIsNamedAndCostsNoMemory(t *testing.T) {
	for want, reply := range map[string][]byte{
		"an HTTP server":             []byte("HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"),
		"expects TLS":                {0x15, 0x03, 0x03, 0, 2, 2, 0x50},
		"not Kafka's protocol":       []byte("SSH-2.0-OpenSSH_9.2\r\n"),
		"too large":                  {0x7f, 0xff, 0xff, 0xff, 0, 0, 0, 1},
		"connection was closed":      frame(make([]byte, 1000))[:20],
		"SASL Authentication Failed": frame([]byte{0, 58, 0, 0, 0, 0}),            // though none was tried
		"malformed ApiVersions":      frame([]byte{0, 0, 0x7f, 0xff, 0xff, 0xff}), // two billion entries
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		broker := impostor(t, reply)
		require.Less(t, allocatedBy(func() {
			_, err := broker.Request(ctx, MetadataOf())
			require.ErrorContains(t, err, want)
		}), uint64(4<<20), want)
		cancel()
	}
}

func TestOnlyReadsReachTheWire(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	var sent []string
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		if req := key.Request(); req != nil {
			if _, err := (&guard{Conn: near, meter: new(Meter)}).Write(formatter.AppendRequest(nil, req, 1)); err == nil {
				sent = append(sent, key.Name())
			}
		}
	}
	require.ElementsMatch(t, []string{
		"ApiVersions", "SASLHandshake", "SASLAuthenticate", "Metadata", "ListOffsets", "DescribeProducers", "ListTransactions",
		"DescribeTransactions", "DescribeACLs", "DescribeConfigs", "ListGroups", "OffsetFetch",
		"DescribeGroups", "ConsumerGroupDescribe", "StreamsGroupDescribe", "ShareGroupDescribe", "DescribeShareGroupOffsets",
	}, sent)
}
