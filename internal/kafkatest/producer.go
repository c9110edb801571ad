package kafkatest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Producer sends the requests of a transaction one by one, so that a test can leave any out.
type Producer struct {
	ID         string
	ProducerID int64
	// Stamp is the time that records carry; the zero value means now.
	Stamp time.Time

	stage     *Stage
	epoch     int16
	sequences map[string]int32
}

// Producer registers a transactional id. With an empty id, no coordinator knows the producer.
func (s *Stage) Producer(id string, timeout time.Duration) *Producer {
	s.t.Helper()
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionTimeoutMillis = int32(timeout.Milliseconds())
	if id != "" {
		req.TransactionalID = &id
	}
	p := &Producer{stage: s, ID: id, sequences: map[string]int32{}}
	s.retry(func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, s.raw)
		if err != nil {
			return err
		}
		p.ProducerID, p.epoch = resp.ProducerID, resp.ProducerEpoch
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	return p
}

// Add tells the coordinator that the transaction covers these partitions.
func (p *Producer) Add(topic string, partitions ...int32) {
	p.stage.t.Helper()
	req := &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: p.ID, ProducerID: p.ProducerID, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: partitions}},
	}
	p.stage.retry(func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, p.stage.raw)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	})
}

// Write appends one transactional record and returns its offset. Without Add, that is a hang.
func (p *Producer) Write(topic string, partition int32) int64 {
	p.stage.t.Helper()
	const transactional = 0x10
	key := fmt.Sprint(topic, "-", partition)
	batch := kmsg.RecordBatch{Attributes: transactional, ProducerID: p.ProducerID, ProducerEpoch: p.epoch, FirstSequence: p.sequences[key]}
	p.sequences[key]++
	return p.stage.produce(&kmsg.ProduceRequest{TransactionID: &p.ID}, topic, partition, encodeBatch(batch, 1, p.Stamp))
}

// Open is Add and Write: what a well-behaved client does.
func (p *Producer) Open(topic string, partition int32) int64 {
	p.stage.t.Helper()
	p.Add(topic, partition)
	return p.Write(topic, partition)
}

// Commit returns once the coordinator has accepted the commit; markers follow.
func (p *Producer) Commit() { p.end(true) }

// Abort returns once the coordinator has accepted the abort; markers follow.
func (p *Producer) Abort() { p.end(false) }

func (p *Producer) end(commit bool) {
	req := &kmsg.EndTxnRequest{TransactionalID: p.ID, ProducerID: p.ProducerID, ProducerEpoch: p.epoch, Commit: commit}
	p.stage.retry(func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, p.stage.raw)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	})
}

// AwaitState waits until the coordinator reports this state, and returns the coordinator.
func (p *Producer) AwaitState(state string) (coordinator int32) {
	p.stage.t.Helper()
	p.stage.retry(func(ctx context.Context) error {
		described, err := p.stage.Admin.DescribeTransactions(ctx, p.ID)
		if txn := described[p.ID]; err == nil && txn.State != state {
			return fmt.Errorf("%s is %q, not %s (%w)", p.ID, txn.State, state, txn.Err)
		}
		coordinator = described[p.ID].Coordinator
		return err
	})
	return coordinator
}

// CommitOffset commits a group's offset inside the transaction. Without
// Add on __consumer_offsets, that is a hang there.
func (p *Producer) CommitOffset(group, topic string, partition int32, offset int64) {
	p.stage.t.Helper()
	req := &kmsg.TxnOffsetCommitRequest{
		TransactionalID: p.ID, ProducerID: p.ProducerID, ProducerEpoch: p.epoch, Group: group, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{
			{Partition: partition, Offset: offset, LeaderEpoch: -1},
		}}},
	}
	p.stage.retry(func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, p.stage.raw)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	})
}

// ForceAbort writes an abort marker behind the coordinator's back, which ends a hang.
func (p *Producer) ForceAbort(topic string, partition int32) { p.writeMarker(topic, partition, 1000) }

// FenceCoordinator makes the partition refuse the real coordinator's markers, so the
// producer's next commit there stays in PrepareCommit for good.
func (p *Producer) FenceCoordinator(topic string, partition int32) {
	p.writeMarker(topic, partition, 999)
}

func (p *Producer) writeMarker(topic string, partition, coordinatorEpoch int32) {
	req := &kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
		ProducerID: p.ProducerID, ProducerEpoch: p.epoch, CoordinatorEpoch: coordinatorEpoch,
		Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: topic, Partitions: []int32{partition}}},
	}}}
	p.stage.retry(func(ctx context.Context) error {
		resp, err := req.RequestWith(ctx, p.stage.raw)
		if err != nil {
			return err
		}
		if len(resp.Markers) == 0 {
			return errors.New("no answer for the marker")
		}
		return kerr.ErrorForCode(resp.Markers[0].Topics[0].Partitions[0].ErrorCode)
	})
}

// Plain appends records outside any transaction and returns the offset after the last.
func (s *Stage) Plain(topic string, partition int32, records int) int64 {
	s.t.Helper()
	return s.produce(&kmsg.ProduceRequest{}, topic, partition, plainBatch(records)) + int64(records)
}

// Unreplicated appends records with acks=1 straight to a leader, so it works while others are frozen.
func (s *Stage) Unreplicated(leader int32, topic string, records int) {
	s.t.Helper()
	// franz-go overwrites a request's acks with its client's.
	client := s.Client(kgo.SeedBrokers(s.Addrs[leader]), kgo.MaxVersions(stagingVersions()), kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
	s.retry(func(ctx context.Context) error {
		_, err := produceAt(ctx, client.SeedBrokers()[0], &kmsg.ProduceRequest{}, topic, 0, plainBatch(records))
		return err
	})
}

func (s *Stage) produce(req *kmsg.ProduceRequest, topic string, partition int32, batch []byte) (offset int64) {
	s.t.Helper()
	s.retry(func(ctx context.Context) error {
		leader, err := askLeader(ctx, s.raw, topic, partition)
		if err == nil {
			offset, err = produceAt(ctx, s.raw.Broker(int(leader)), req, topic, partition, batch)
		}
		return err
	})
	return offset
}

func produceAt(ctx context.Context, broker *kgo.Broker, req *kmsg.ProduceRequest, topic string, partition int32, batch []byte) (int64, error) {
	req.TimeoutMillis = 10000
	req.Topics = []kmsg.ProduceRequestTopic{{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}}}}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return 0, err
	}
	result := resp.Topics[0].Partitions[0]
	return result.BaseOffset, kerr.ErrorForCode(result.ErrorCode)
}

func plainBatch(records int) []byte {
	return encodeBatch(kmsg.RecordBatch{ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1}, records, time.Time{})
}

func encodeBatch(batch kmsg.RecordBatch, records int, stamp time.Time) []byte {
	if stamp.IsZero() {
		stamp = time.Now()
	}
	for i := range records {
		record := kmsg.Record{OffsetDelta: int32(i), Value: []byte("x")}
		record.Length = int32(len(record.AppendTo(nil)) - 1) // less the one byte of a zero Length
		batch.Records = record.AppendTo(batch.Records)
	}
	batch.Magic, batch.PartitionLeaderEpoch = 2, -1
	batch.NumRecords, batch.LastOffsetDelta = int32(records), int32(records-1)
	batch.FirstTimestamp, batch.MaxTimestamp = stamp.UnixMilli(), stamp.UnixMilli()
	raw := batch.AppendTo(nil)
	// The length counts what follows byte 12, and the checksum covers what follows byte 21.
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}
