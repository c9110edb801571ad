package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	shareIsolationSetting = "share.isolation.level"
	// deniedRest spaces the requests that are refused, because each is a line in the broker's log.
	deniedRest = time.Hour
)

// shareState is a share group as last read.
type shareState struct {
	topics    []snapshot.GroupTopic
	starts    map[snapshot.Partition]int64 // nil until it has been read
	isolation snapshot.Isolation
}

// readShares asks only about the share groups that can have moved, because the coordinator has to ask other brokers in turn.
func (r *groupReader) readShares(ctx context.Context, snap *snapshot.Snapshot, routine bool) error {
	var shares, unset []string
	due := r.byCoordinator(snap, func(group *snapshot.Group, state *groupState) bool {
		if !group.Share || state.readIn == r.turn {
			return false
		}
		state.readIn, shares = r.turn, append(shares, group.Name)
		if routine || state.share.starts == nil {
			unset = append(unset, group.Name)
		}
		group.Topics = state.share.topics
		group.Read = state.share.starts != nil && !routine && !isBehind(snap, group)
		return !group.Read
	})
	if len(shares) == 0 {
		return nil
	}
	err := errors.Join(
		due.each(func(b *broker, groups map[string]*snapshot.Group) error { return r.readShareLag(ctx, b, snap, groups) }),
		r.readIsolation(ctx, unset),
	)
	for n, state := range r.listed {
		if group := &snap.Groups[n]; group.Share && group.Read {
			group.Isolation = state.share.isolation
		}
	}
	return err
}

// isBehind is also true if a partition of the group's topics has offsets, and the group no place in it.
func isBehind(snap *snapshot.Snapshot, group *snapshot.Group) bool {
	for _, committed := range group.Topics {
		topic, _ := snap.Layout.Topic(committed.Topic)
		for n, o := range snapshot.Slice(snap.Offsets, topic) {
			if max(group.Committed(snapshot.Partition{Topic: topic.Name, Number: int32(n)}), 0) != o.HW {
				return true
			}
		}
	}
	return len(group.Topics) == 0 && group.HasMembers
}

func (r *groupReader) readShareLag(ctx context.Context, b *broker, snap *snapshot.Snapshot, groups map[string]*snapshot.Group) error {
	req := &kmsg.DescribeShareGroupOffsetsRequest{}
	for name := range groups {
		req.Groups = append(req.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	resp, err := ask[*kmsg.DescribeShareGroupOffsetsResponse](ctx, b, req)
	if err != nil {
		return err
	}
	var errs errorSet
	for _, described := range resp.Groups {
		if group := groups[described.GroupID]; group != nil && described.ErrorCode != kerr.GroupIDNotFound.Code && errs.ok(described.ErrorCode) {
			share := &r.states[group.Name].share
			group.Read = share.update(snap, group, described.Topics, &errs)
			group.Topics = share.topics
		}
	}
	return errs.join()
}

// update goes by the lag, because the start offset that Kafka stores trails the last acknowledgement.
// It changes nothing unless every partition is answered.
func (s *shareState) update(snap *snapshot.Snapshot, before *snapshot.Group, answers []kmsg.DescribeShareGroupOffsetsResponseGroupTopic, errs *errorSet) (whole bool) {
	var topics []snapshot.GroupTopic
	starts := map[snapshot.Partition]int64{}
	for _, answer := range answers {
		topic, _ := snap.Layout.Topic(answer.Topic)
		var commits []snapshot.Commit
		for _, p := range answer.Partitions {
			i, watched := topic.Index(p.Partition)
			if watched && !errs.ok(p.ErrorCode) {
				return false
			} else if !watched || p.StartOffset < 0 {
				continue
			}
			// The lag was read after the high watermark, so writes in between must not move the group back.
			partition, hw := snap.Layout.Partition(i), snap.Offsets[i].HW
			offset := p.StartOffset
			if p.Lag >= 0 && snap.Offsets[i].Readable {
				offset = max(min(offset, hw), hw-p.Lag)
			}
			if starts[partition] = p.StartOffset; s.starts[partition] == p.StartOffset {
				offset = max(offset, before.Committed(partition))
			}
			commits = append(commits, snapshot.Commit{Partition: p.Partition, Offset: offset})
		}
		if len(commits) > 0 {
			topics = append(topics, snapshot.GroupTopic{Topic: topic.Name, Commits: inOrder(commits, byPartition)})
		}
	}
	s.topics, s.starts = inOrder(topics, byTopicName), starts
	return true
}

// readIsolation needs DescribeConfigs on the groups. That is optional, so a refusal is no problem.
func (r *groupReader) readIsolation(ctx context.Context, groups []string) error {
	b, err := r.cluster.anyBroker()
	if err != nil || len(groups) == 0 || time.Since(r.isolationDenied) < deniedRest {
		return err
	}
	req := &kmsg.DescribeConfigsRequest{}
	for _, name := range groups {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: name, ConfigNames: []string{shareIsolationSetting},
		})
	}
	resp, err := ask[*kmsg.DescribeConfigsResponse](ctx, b, req)
	if err != nil {
		return b.blame(err)
	}
	for _, resource := range resp.Resources {
		if state := r.states[resource.ResourceName]; state != nil {
			state.share.isolation = ""
			for _, config := range resource.Configs {
				if config.Name == shareIsolationSetting && config.Value != nil {
					state.share.isolation = snapshot.Isolation(*config.Value)
				}
			}
		}
	}
	if !slices.ContainsFunc(resp.Resources, func(r kmsg.DescribeConfigsResponseResource) bool {
		return r.ErrorCode != kerr.GroupAuthorizationFailed.Code
	}) {
		r.isolationDenied = time.Now()
	}
	return nil
}
