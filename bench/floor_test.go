//go:build bench

package bench

import (
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// floor is the least that any exporter can do: one ListOffsets over all partitions, encoded beforehand and never decoded.
func floor(t *testing.T, s subject) func() {
	metadata, err := s.Admin.Metadata(t.Context())
	require.NoError(t, err)
	var exchanges []func() error
	for _, broker := range metadata.Brokers {
		req := &kmsg.ListOffsetsRequest{Version: 6, ReplicaID: -2}
		for name, topic := range metadata.Topics {
			led := kmsg.ListOffsetsRequestTopic{Topic: name}
			for _, p := range topic.Partitions.Sorted() {
				if p.Leader == broker.NodeID {
					led.Partitions = append(led.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: p.LeaderEpoch, Timestamp: -1})
				}
			}
			if len(led.Partitions) > 0 {
				req.Topics = append(req.Topics, led)
			}
		}
		conn, err := net.Dial("tcp", net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		encoded := kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)
		exchanges = append(exchanges, func() error { return exchange(conn, encoded) })
	}
	return func() {
		var all errgroup.Group
		for _, one := range exchanges {
			all.Go(one)
		}
		require.NoError(t, all.Wait())
	}
}

func exchange(conn net.Conn, request []byte) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	var size int32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, conn, int64(size))
	return err
}
