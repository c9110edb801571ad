package kafkatest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ShareGroupsOnOneNode are the properties that let a lone broker store share groups, and keep their members waiting little.
var ShareGroupsOnOneNode = map[string]string{
	"share.coordinator.state.topic.replication.factor": "1", "share.coordinator.state.topic.min.isr": "1",
	"share.coordinator.state.topic.num.partitions": "1",
	"group.share.min.heartbeat.interval.ms":        "500", "group.share.heartbeat.interval.ms": "500",
}

// AddPartitions makes a topic larger.
func (s *Stage) AddPartitions(topic string, total int) {
	s.t.Helper()
	s.retry(func(ctx context.Context) error {
		updated, err := s.Admin.UpdatePartitions(ctx, total, topic)
		return errors.Join(err, updated.Error())
	})
	s.Leader(topic, int32(total-1))
}

// Member runs a read_committed member that commits the offset after its last record, and so stays behind markers.
// It commits only the partitions that it is told to, or with none, all.
func (s *Stage) Member(group, topic string, commitOn []int32, opts ...kgo.Opt) (*kgo.Client, *Load) {
	client := s.Client(append(opts, ReadCommitted, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMaxAge(time.Second), kgo.HeartbeatInterval(500*time.Millisecond))...)
	return client, s.repeat(func(ctx, stopping context.Context) error {
		var records []*kgo.Record
		client.PollFetches(stopping).EachRecord(func(r *kgo.Record) {
			if commitOn == nil || slices.Contains(commitOn, r.Partition) {
				records = append(records, r)
			}
		})
		return client.CommitRecords(ctx, records...)
	})
}

// Share runs a member of a share group that accepts every record from the start of the topic. Its rounds are polls.
func (s *Stage) Share(group, topic, isolation string) *Load {
	s.t.Helper()
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}
	for name, value := range map[string]string{"share.isolation.level": isolation, "share.auto.offset.reset": "earliest"} {
		resource.Configs = append(resource.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Value: &value})
	}
	s.retry(func(ctx context.Context) error {
		resp, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}).RequestWith(ctx, s.raw)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.Resources[0].ErrorCode)
	})
	client := s.Client(kgo.ShareGroup(group), kgo.ConsumeTopics(topic), kgo.FetchMaxWait(200*time.Millisecond))
	return s.repeat(func(ctx, stopping context.Context) error {
		fetches := client.PollFetches(stopping)
		fetches.EachRecord(func(r *kgo.Record) { r.Ack(kgo.AckAccept) })
		return errors.Join(fetches.Err(), client.FlushAcks(ctx))
	})
}

// Transact writes one whole transaction to a partition, and returns when its marker is there.
func (p *Producer) Transact(topic string, partition int32, records int, commit bool) {
	p.stage.t.Helper()
	p.Add(topic, partition)
	for range records {
		p.Write(topic, partition)
	}
	p.Finish(commit)
}

// Finish ends the transaction, and returns when its markers are written.
func (p *Producer) Finish(commit bool) {
	p.stage.t.Helper()
	p.end(commit)
	p.AwaitState(map[bool]string{true: "CompleteCommit", false: "CompleteAbort"}[commit])
}

// LogStart is the first offset that a partition still has.
func (s *Stage) LogStart(topic string, partition int32) (start int64) {
	s.t.Helper()
	s.retry(func(ctx context.Context) error {
		offsets, err := s.Admin.ListStartOffsets(ctx, topic)
		start = offsets[topic][partition].Offset
		return errors.Join(err, offsets.Error())
	})
	return start
}
