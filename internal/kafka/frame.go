package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxReplyBytes bounds one reply. Metadata for a million partitions takes about half of it.
const MaxReplyBytes = 100 << 20

const (
	replyHeaderBytes   = 8  // size, correlation id
	requestHeaderBytes = 12 // size, key, version, correlation id
)

var (
	errNotKafka   = errors.New("the reply is not Kafka's protocol")
	errWantsTLS   = errors.New("the port expects TLS, but the exporter speaks plaintext: set --tls.enabled, or security.protocol in the properties file")
	errSpeaksHTTP = errors.New("an HTTP server answers on this port, not a Kafka broker")
)

// ReplyTooLargeError means that a reply was refused unread.
type ReplyTooLargeError struct{ Size, Limit int64 }

func (e ReplyTooLargeError) Error() string {
	return fmt.Sprintf("the reply is too large: the limit is %d MiB", e.Limit>>20)
}

// Bounded is a request whose reply has a limit of its own, in place of MaxReplyBytes.
type Bounded interface{ MaxReplyBytes() int64 }

// kafka-go counts its correlation ids from 1 on each connection. Ours have this bit set.
const ownBit = 1 << 30

var lastCorrelationID atomic.Int32

func ownCorrelationID() int32 { return lastCorrelationID.Add(1)&(ownBit-1) | ownBit }

type requestHeader struct {
	size          int
	key           int16
	version       int16
	correlationID int32
}

func parseHeader(request []byte) requestHeader {
	r := kbin.Reader{Src: request}
	return requestHeader{int(r.Int32()), r.Int16(), r.Int16(), r.Int32()}
}

// trustedBytes is the most memory that is taken on the word of a size field. More is taken as bytes arrive.
const trustedBytes = 1 << 20

// readFrame reads one whole reply, header included, into buffer.
func readFrame(r io.Reader, buffer []byte, correlationID int32, limit int64) ([]byte, error) {
	var header [replyHeaderBytes]byte
	n, err := io.ReadFull(r, header[:])
	size := int64(binary.BigEndian.Uint32(header[:]))
	switch {
	case n >= 2 && header[0] == 0x15 && header[1] == 0x03: // a TLS alert, which is seven bytes long
		return nil, errWantsTLS
	case err != nil:
		return nil, err
	case string(header[:4]) == "HTTP":
		return nil, errSpeaksHTTP
	case size < 4 || int32(binary.BigEndian.Uint32(header[4:])) != correlationID:
		return nil, errNotKafka
	case size > limit:
		return nil, ReplyTooLargeError{size, limit}
	}
	frame := buffer
	frame = append(frame, header[:]...)
	for missing := int(size) - 4; missing > 0; {
		part := min(missing, max(len(frame), trustedBytes))
		frame = slices.Grow(frame, part)
		n, err := io.ReadFull(r, frame[len(frame):len(frame)+part])
		if err != nil {
			return nil, fmt.Errorf("the reply is cut short: %w", err)
		}
		frame, missing = frame[:len(frame)+n], missing-n
	}
	return frame, nil
}

// decode fills resp from a frame. kmsg copies strings, but its fields of bytes point into the frame.
func decode(resp kmsg.Response, frame []byte) error {
	body := kbin.Reader{Src: frame[replyHeaderBytes:]}
	if resp.IsFlexible() && resp.Key() != int16(kmsg.ApiVersions) {
		kmsg.SkipTags(&body)
	}
	if !body.Ok() || resp.ReadFrom(body.Src) != nil {
		return fmt.Errorf("malformed %s reply", kmsg.NameForKey(resp.Key()))
	}
	return nil
}
