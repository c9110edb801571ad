package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

const (
	assignmentInterval = time.Minute
	groupsPerDescribe  = 500 // A description has every member's metadata.
)

// The types of group, as ListGroups names them.
const (
	classicGroup  = "classic"
	consumerGroup = "consumer"
	streamsGroup  = "streams"
	shareGroup    = "share"
)

// describer passes on the assignment of each group that has one. It leaves out a group whose answer is an error.
type describer func(ctx context.Context, b *broker, groups []string, found func(string, description)) error

var describers = map[string]describer{
	classicGroup: describeClassic, consumerGroup: describeConsumers, streamsGroup: describeStreams, shareGroup: describeShares,
}

func (s *groupState) kind() string { return cmp.Or(s.listing.GroupType, classicGroup) }

// describable is false of a classic group in a rebalance, which shows no assignment, and of one that is not of consumers.
func (s *groupState) describable() bool {
	if s.kind() == classicGroup {
		return s.listing.GroupState == "Stable" && s.listing.ProtocolType == "consumer"
	}
	return describers[s.kind()] != nil
}

// readAssignments describes the live groups that are new, have changed state, or are asked for, and on a routine turn all of them.
func (r *groupReader) readAssignments(ctx context.Context, snap *snapshot.Snapshot, asked []string, routine bool) error {
	for _, name := range asked {
		if state := r.states[name]; state != nil {
			state.described = false
		}
	}
	due := r.byCoordinator(snap, func(group *snapshot.Group, state *groupState) bool {
		state.described = state.described && !routine
		return group.Read && group.HasMembers && !state.described && state.describable()
	})
	return due.each(func(b *broker, groups map[string]*snapshot.Group) error {
		found := func(name string, d description) {
			if group := groups[name]; group != nil && len(d.assignment) > 0 {
				for _, partitions := range d.assignment {
					slices.Sort(partitions)
				}
				group.Assignment, group.Mixed = d.assignment, d.mixed
			}
		}
		byKind := map[string][]string{}
		for name := range groups {
			state := r.states[name]
			state.described, byKind[state.kind()] = true, append(byKind[state.kind()], name)
		}
		var errs []error
		for kind, names := range byKind {
			for chunk := range slices.Chunk(names, groupsPerDescribe) {
				// With no assignment, a group is judged by its commits alone.
				if err := describers[kind](ctx, b, chunk, found); !errors.Is(err, kafka.ErrUnsupported) {
					errs = append(errs, err)
				}
			}
		}
		return errors.Join(errs...)
	})
}

func describeClassic(ctx context.Context, b *broker, groups []string, found func(string, description)) error {
	resp, err := ask[*kmsg.DescribeGroupsResponse](ctx, b, &kmsg.DescribeGroupsRequest{Groups: groups})
	if err != nil {
		return err
	}
	for _, group := range resp.Groups {
		if group.ErrorCode == 0 && group.State == "Stable" {
			found(group.Group, classicAssignment(group.Members))
		}
	}
	return nil
}

// classicAssignment is empty if a member's bytes, which the broker passes on unread, are not the consumer protocol.
func classicAssignment(members []kmsg.DescribeGroupsResponseGroupMember) description {
	var d description
	for _, member := range members {
		var subscribed kmsg.ConsumerMemberMetadata
		var given kmsg.ConsumerMemberAssignment
		if subscribed.ReadFrom(member.ProtocolMetadata) != nil || len(member.MemberAssignment) > 0 && given.ReadFrom(member.MemberAssignment) != nil {
			return description{}
		}
		d.subscribe(subscribed.Topics)
		for _, topic := range given.Topics {
			d.assign(topic.Partitions, topic.Topic)
		}
	}
	return d
}

func describeConsumers(ctx context.Context, b *broker, groups []string, found func(string, description)) error {
	resp, err := ask[*kmsg.ConsumerGroupDescribeResponse](ctx, b, &kmsg.ConsumerGroupDescribeRequest{Groups: groups})
	if err != nil {
		return err
	}
	for _, group := range resp.Groups {
		var d description
		for _, member := range group.Members {
			d.subscribe(member.SubscribedTopics)
			for _, topic := range member.TargetAssignment.TopicPartitions { // It is whole while partitions change hands.
				d.assign(topic.Partitions, topic.Topic)
			}
		}
		if group.ErrorCode == 0 && group.AssignmentEpoch == group.Epoch {
			found(group.Group, d)
		}
	}
	return nil
}

func describeStreams(ctx context.Context, b *broker, groups []string, found func(string, description)) error {
	resp, err := ask[*kmsg.StreamsGroupDescribeResponse](ctx, b, &kmsg.StreamsGroupDescribeRequest{Groups: groups})
	if err != nil {
		return err
	}
	for _, group := range resp.Groups {
		if group.ErrorCode != 0 || group.Topology == nil {
			continue
		}
		d, sources := description{}, map[string][]string{}
		for _, part := range group.Topology.Subtopologies {
			topics := part.SourceTopics
			for _, repartition := range part.RepartitionSourceTopics {
				topics = append(topics, repartition.Topic)
			}
			sources[part.SubtopologyID] = topics
			d.assign(nil, topics...)
		}
		for _, member := range group.Members {
			for _, tasks := range member.TargetAssignment.ActiveTasks {
				d.assign(tasks.Partitions, sources[tasks.SubtopologyID]...)
			}
		}
		found(group.Group, d)
	}
	return nil
}

func describeShares(ctx context.Context, b *broker, groups []string, found func(string, description)) error {
	resp, err := ask[*kmsg.ShareGroupDescribeResponse](ctx, b, &kmsg.ShareGroupDescribeRequest{GroupIDs: groups})
	if err != nil {
		return err
	}
	for _, group := range resp.Groups {
		var d description
		for _, member := range group.Members {
			d.subscribe(member.SubscribedTopicNames)
			for _, topic := range member.Assignment.TopicPartitions {
				d.assign(topic.Partitions, topic.Topic)
			}
		}
		if group.ErrorCode == 0 {
			found(group.GroupID, d)
		}
	}
	return nil
}
