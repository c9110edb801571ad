package diagnosis

import (
	"errors"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// This file is the whole proof of a hang. Kafka leaves ids out of a listing with no error, for many
// reasons, so not finding an id is weak evidence, and finding it is strong. Whatever was not read counts against.

// proofGap separates the two collections that prove a hang, so that no passing inconsistency can.
const proofGap = time.Second

// Why one collection does not show a hang.
var (
	errNoProducer    = errors.New("the partition's producers could not be read")
	errNotAsked      = errors.New("the coordinators could not be asked")
	errNotStillOpen  = errors.New("the transaction was not seen open on the leader after the coordinators were asked")
	errNoAgreement   = errors.New("an in-sync replica is silent, or the brokers name different leaders")
	errCovered       = errors.New("a coordinator covers the partition")
	errNoWord        = errors.New("the id's coordinator did not describe it")
	errMayBeHidden   = errors.New("no coordinator shows the producer id, but an authorizer can hide one")
	errMayBeUnloaded = errors.New("no coordinator shows the producer id, but not all of them answered as coordinators")
	errTooEarly      = errors.New("it takes a second collection")
)

// proof follows one blocker over collections.
type proof struct {
	since time.Time // of the first collection that showed a hang
}

// advance takes in the result of one collection, and returns nil if the hang is proven now.
func (p *proof) advance(doubt error, now time.Time) error {
	if errors.Is(doubt, errCovered) {
		*p = proof{}
	}
	if doubt != nil {
		return doubt
	}
	if p.since.IsZero() {
		p.since = now
	}
	if now.Sub(p.since) < proofGap {
		return errTooEarly
	}
	return nil
}

// suspect is an open transaction that pins a partition's LSO, with what one collection read about it.
type suspect struct {
	*snapshot.Inquiry
	layout  *snapshot.Layout
	index   snapshot.Index
	blocker snapshot.Producer
}

// doubt is nil if this collection shows a hang.
func (s suspect) doubt() error {
	if s.Answers == nil {
		return errNotAsked
	}
	// Followers describe producers too, so the broker must then have answered as the leader.
	if !slices.ContainsFunc(s.ProducersAfter[s.index], s.blocker.Same) || !s.StillLed[s.index] {
		return errNotStillOpen
	}
	// Every broker that answers must show the held topic: a coordinator's description leaves out a topic that it hides.
	asked := s.layout.Placements[s.index]
	if s.agreedLeader(s.layout.Partition(s.index)) != known(leadership{s.layout.TopicAt(s.index).ID, asked.Leader, asked.Epoch}) {
		return errNoAgreement
	}
	if s.owner() != "" {
		return s.doubtDisowned()
	}
	return s.doubtUnknownToAll()
}

// owner is the transactional id that some broker has for the blocker's producer id, if any does.
func (s suspect) owner() string {
	for _, answer := range s.Answers {
		if id := answer.Listed[s.blocker.ID]; id != "" {
			return id
		}
		if n := slices.IndexFunc(answer.Described, s.owns); n >= 0 {
			return answer.Described[n].ID
		}
	}
	return ""
}

func (s suspect) owns(txn snapshot.Transaction) bool { return txn.ProducerID == s.blocker.ID }

// doubtDisowned is the first ground: the id's coordinator shows the producer id, and no open transaction of it covers the partition.
func (s suspect) doubtDisowned() error {
	coordinator := s.agreedCoordinator(snapshot.HomePartition(s.owner(), s.stateLogSize()))
	if !coordinator.Known {
		return errNoAgreement
	}
	// Only its word counts: a deposed coordinator describes what it last knew.
	described := s.Answers[coordinator.Value.leader].Described
	n := slices.IndexFunc(described, s.owns)
	if n < 0 {
		return errNoWord
	}
	if txn := described[n]; !txn.State.Ended() && slices.Contains(txn.Partitions, s.layout.Partition(s.index)) {
		return errCovered
	}
	return nil
}

// doubtUnknownToAll is the second ground: no coordinator lists the producer id, and nothing can hide one.
func (s suspect) doubtUnknownToAll() error {
	// With no state log, its first partition has no leader.
	for n := range int32(max(s.stateLogSize(), 1)) {
		coordinator := s.agreedCoordinator(n)
		if !coordinator.Known {
			return errNoAgreement
		}
		switch answer := s.Answers[coordinator.Value.leader]; {
		case answer.Listed == nil:
			return errNotAsked
		case !answer.NoAuthorizer:
			return errMayBeHidden
		// A broker leads a partition before it coordinates it, and its listing then lacks those ids.
		case !slices.Contains(answer.CoordinatesBefore, n), !slices.Contains(answer.CoordinatesAfter, n):
			return errMayBeUnloaded
		}
	}
	return nil
}

func (s suspect) stateLogSize() (size int) {
	for _, view := range s.ViewsBefore {
		size = max(size, len(view[snapshot.StateTopic].Partitions))
	}
	return size
}

// leadership is who leads a partition of one incarnation of a topic.
type leadership struct {
	topicID       [16]byte
	leader, epoch int32
}

func (s suspect) agreedCoordinator(statePartition int32) Maybe[leadership] {
	return s.agreedLeader(snapshot.Partition{Topic: snapshot.StateTopic, Number: statePartition})
}

// agreedLeader is known if, before and after the coordinators were asked, every in-sync replica answered and all that
// answered named the same leader. One that is cut off does not know that it was deposed, but its successor was in sync, and does.
func (s suspect) agreedLeader(p snapshot.Partition) (agreed Maybe[leadership]) {
	for _, views := range []map[int32]snapshot.View{s.ViewsBefore, s.ViewsAfter} {
		if len(views) == 0 {
			return Maybe[leadership]{}
		}
		silent := func(broker int32) bool { return views[broker] == nil }
		for _, view := range views {
			topic := view[p.Topic]
			if int(p.Number) >= len(topic.Partitions) {
				return Maybe[leadership]{}
			}
			partition := topic.Partitions[p.Number]
			named := known(leadership{topic.ID, partition.Leader, partition.Epoch})
			if agreed.Known && agreed != named || silent(partition.Leader) || slices.ContainsFunc(partition.InSync, silent) {
				return Maybe[leadership]{}
			}
			agreed = named
		}
	}
	return agreed
}
