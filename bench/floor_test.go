//go:build bench

package bench

import (
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kafka_txn_exporter/internal/snapshot"
)

// floors are bare requests, encoded beforehand and never decoded. The first is one ListOffsets over all partitions.
// The second adds this exporter's routine reads, in turn: the LSO where a partition is written or held, the HW where it is
// both, the groups' commits, the open transactions, and the metadata every 30 s. It leaves out producers, the ping and the audit.
func floors(t *testing.T, s subject) (oneRead, neededReads func()) {
	metadata, err := s.Admin.Metadata(t.Context())
	require.NoError(t, err)
	written, held := writtenAndHeld(t, s)
	var one, needed []script
	for _, broker := range metadata.Brokers {
		offsets := func(replica int32, isolation int8, wanted func(snapshot.Partition) bool) *kmsg.ListOffsetsRequest {
			return &kmsg.ListOffsetsRequest{Version: 6, ReplicaID: replica, IsolationLevel: isolation, Topics: ledBy(broker.NodeID, metadata, wanted)}
		}
		requests := []kmsg.Request{offsets(-2, 0, func(snapshot.Partition) bool { return true })}
		one = append(one, newScript(t, broker, requests...))
		for _, req := range []*kmsg.ListOffsetsRequest{
			offsets(-1, 1, func(p snapshot.Partition) bool { return written[p] || held[p] }),
			offsets(-1, 0, func(p snapshot.Partition) bool { return written[p] && held[p] }),
		} {
			if len(req.Topics) > 0 {
				requests = append(requests, req)
			}
		}
		needed = append(needed, newScript(t, broker, append(requests, coordinatorReads(t, s, broker)...)...))
	}
	refresh, scrapes := newScript(t, metadata.Brokers[0], &kmsg.MetadataRequest{Version: 12}), 0
	return func() { play(t, one...) }, func() {
		if scrapes++; scrapes%max(int(30*time.Second/interval(t)), 1) == 0 {
			play(t, refresh)
		}
		play(t, needed...)
	}
}

func writtenAndHeld(t *testing.T, s subject) (written, held map[snapshot.Partition]bool) {
	before, err := s.Admin.ListEndOffsets(t.Context())
	require.NoError(t, err)
	time.Sleep(interval(t))
	after, err := s.Admin.ListEndOffsets(t.Context())
	require.NoError(t, err)
	stable, err := s.Admin.ListCommittedOffsets(t.Context())
	require.NoError(t, err)
	written, held = map[snapshot.Partition]bool{}, map[snapshot.Partition]bool{}
	after.Each(func(end kadm.ListedOffset) {
		p := snapshot.Partition{Topic: end.Topic, Number: end.Partition}
		written[p] = before[p.Topic][p.Number].Offset != end.Offset
		held[p] = stable[p.Topic][p.Number].Offset < end.Offset
	})
	return written, held
}

func ledBy(broker int32, metadata kadm.Metadata, wanted func(snapshot.Partition) bool) (topics []kmsg.ListOffsetsRequestTopic) {
	for name, topic := range metadata.Topics {
		led := kmsg.ListOffsetsRequestTopic{Topic: name}
		for _, p := range topic.Partitions.Sorted() {
			if p.Leader == broker && wanted(snapshot.Partition{Topic: name, Number: p.Partition}) {
				led.Partitions = append(led.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: p.LeaderEpoch, Timestamp: -1})
			}
		}
		if len(led.Partitions) > 0 {
			topics = append(topics, led)
		}
	}
	return topics
}

// coordinatorReads list a broker's groups and open transactions, and read those that it has now.
func coordinatorReads(t *testing.T, s subject, broker kadm.BrokerDetail) []kmsg.Request {
	client := s.Client().Broker(int(broker.NodeID))
	groups, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), client)
	require.NoError(t, err)
	fetch := &kmsg.OffsetFetchRequest{Version: 8}
	for _, group := range groups.Groups {
		fetch.Groups = append(fetch.Groups, kmsg.OffsetFetchRequestGroup{Group: group.Group})
	}
	list := kmsg.NewPtrListTransactionsRequest()
	list.StateFilters = []string{string(snapshot.Ongoing)}
	open, err := list.RequestWith(t.Context(), client)
	require.NoError(t, err)
	describe := &kmsg.DescribeTransactionsRequest{}
	for _, txn := range open.TransactionStates {
		describe.TransactionalIDs = append(describe.TransactionalIDs, txn.TransactionalID)
	}
	list.Version = 0
	requests := []kmsg.Request{&kmsg.ListGroupsRequest{Version: 4}, list}
	if len(fetch.Groups) > 0 {
		requests = append(requests, fetch)
	}
	if len(describe.TransactionalIDs) > 0 {
		requests = append(requests, describe)
	}
	return requests
}

// script is requests that one broker gets in turn.
type script struct {
	conn     net.Conn
	requests [][]byte
}

func newScript(t *testing.T, broker kadm.BrokerDetail, requests ...kmsg.Request) (s script) {
	conn, err := net.Dial("tcp", net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	for _, req := range requests {
		s.requests = append(s.requests, kmsg.NewRequestFormatter().AppendRequest(nil, req, 1))
	}
	s.conn = conn
	return s
}

func play(t *testing.T, scripts ...script) {
	var all errgroup.Group
	for _, s := range scripts {
		all.Go(s.play)
	}
	require.NoError(t, all.Wait())
}

func (s script) play() error {
	for _, request := range s.requests {
		if _, err := s.conn.Write(request); err != nil {
			return err
		}
		var size int32
		if err := binary.Read(s.conn, binary.BigEndian, &size); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, s.conn, int64(size)); err != nil {
			return err
		}
	}
	return nil
}
