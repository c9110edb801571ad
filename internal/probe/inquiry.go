package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// inquirer gathers what the diagnosis needs to prove a hang.
type inquirer struct {
	cluster   *cluster
	producers *producerReader
	madeUpIDs []string // one that hashes to each partition of the state log
}

// inquire reads a snapshot.Inquiry about the blockers that no listed transaction covers.
func (q *inquirer) inquire(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	blockers := unclaimed(snap)
	if len(blockers) == 0 || !q.maySearch(snap) && len(focus.Owners) == 0 {
		return nil
	}
	partitions, topics := slices.Sorted(maps.Keys(blockers)), []string{snapshot.StateTopic}
	byTopic(snap.Layout, partitions, func(topic snapshot.Topic, _ []snapshot.Index) { topics = append(topics, topic.Name) })

	var errs []error
	var err error
	inquiry := &snap.Inquiry
	inquiry.ViewsBefore, err = q.cluster.views(ctx, topics)
	if errs = append(errs, err); !q.findStateLog(inquiry.ViewsBefore) {
		return errors.Join(errs...)
	}
	inquiry.Answers, err = q.askCoordinators(ctx, snap, blockers, focus.Owners)
	errs = append(errs, err)
	inquiry.ProducersAfter, inquiry.StillLed = map[snapshot.Index][]snapshot.Producer{}, map[snapshot.Index]bool{}
	read, err := q.producers.describe(ctx, snap, wanting(needCause, partitions))
	errs = append(errs, err)
	for _, p := range read.described {
		inquiry.ProducersAfter[p.index] = p.kept
	}
	errs = append(errs, q.cluster.readEnd(ctx, snap.Layout, partitions, lastStable, func(i snapshot.Index, _ int64) { inquiry.StillLed[i] = true }))
	inquiry.ViewsAfter, err = q.cluster.views(ctx, topics)
	return errors.Join(append(errs, err)...)
}

// maySearch keeps listings by producer id, which all coordinators must give in one collection, to the pace of the costliest.
func (q *inquirer) maySearch(snap *snapshot.Snapshot) bool {
	return slices.ContainsFunc(snap.Coordinators.Listed, func(id int32) bool {
		return q.cluster.byID[id].listing.pause() == snap.Coordinators.ListingPause
	})
}

// unclaimed are the blockers whose partition is in no open transaction of theirs that a coordinator showed.
// Its first record is nearly always older than the listing, and its producer was read after that, so few are just races.
func unclaimed(snap *snapshot.Snapshot) map[snapshot.Index]snapshot.Producer {
	claimed := make([]bool, len(snap.Held))
	for _, txn := range snap.Coordinators.Transactions {
		for _, i := range txn.Indexes {
			if held := snap.Held[i]; held != nil && txn.State.Open() {
				blocker, found := held.Blocker(snap.Offsets[i].LSO)
				claimed[i] = claimed[i] || found && blocker.ID == txn.ProducerID
			}
		}
	}
	blockers := map[snapshot.Index]snapshot.Producer{}
	for i, held := range snap.Holds {
		if blocker, found := held.Blocker(snap.Offsets[i].LSO); found && !claimed[i] && blocker.StartOffset < snap.Offsets[i].LEO {
			blockers[i] = blocker
		}
	}
	return blockers
}

// findStateLog reports whether a broker shows a state log, and makes up an id for each of its partitions.
func (q *inquirer) findStateLog(views map[int32]snapshot.View) bool {
	size := 0
	for _, view := range views {
		size = max(size, len(view[snapshot.StateTopic].Partitions))
	}
	if size != len(q.cluster.metadata.stateLog) {
		q.cluster.metadata.outdate()
	}
	if size != len(q.madeUpIDs) {
		q.madeUpIDs = make([]string, size)
		for missing := size; missing > 0; {
			id := madeUpName()
			if home := snapshot.HomePartition(id, size); q.madeUpIDs[home] == "" {
				q.madeUpIDs[home] = id
				missing--
			}
		}
	}
	return size > 0
}

func madeUpName() string { return "kafka_txn_exporter-probe-" + rand.Text() }

func (q *inquirer) askCoordinators(ctx context.Context, snap *snapshot.Snapshot, blockers map[snapshot.Index]snapshot.Producer, owners map[int64]string) (map[int32]snapshot.Answer, error) {
	var producerIDs []int64
	var knownIDs []string
	for _, blocker := range blockers {
		producerIDs = append(producerIDs, blocker.ID)
		if id, known := owners[blocker.ID]; known {
			knownIDs = append(knownIDs, id)
		}
	}
	producerIDs = slices.Compact(slices.Sorted(slices.Values(producerIDs)))
	brokers, search := answering(q.cluster.members), q.maySearch(snap)
	replies, err := fromEach(brokers, func(b *broker) (answer snapshot.Answer, err error) {
		ids, errs := slices.Clone(knownIDs), make([]error, 5)
		if search && b.listing.err == nil { // Otherwise it can still describe a known id.
			answer.NoAuthorizer, errs[0] = b.lacksAuthorizer(ctx)
			if answer.NoAuthorizer {
				answer.CoordinatesBefore, errs[1] = q.coordinated(ctx, b)
			}
			answer.Listed, errs[2] = listProducers(ctx, b, producerIDs)
			ids = slices.AppendSeq(ids, maps.Values(answer.Listed))
		}
		var described descriptions
		described, errs[3] = describe(ctx, b, ids)
		answer.Described = described.found
		if answer.NoAuthorizer {
			answer.CoordinatesAfter, errs[4] = q.coordinated(ctx, b)
		}
		return answer, errors.Join(errs...)
	})
	answers := make(map[int32]snapshot.Answer, len(brokers))
	for n, b := range brokers {
		answers[b.id] = replies[n]
	}
	return answers, err
}

// coordinated finds the partitions of the state log that a broker acts as the coordinator of. Only then
// does it say that a made-up id is not found. It can lead a partition for many seconds before that.
func (q *inquirer) coordinated(ctx context.Context, b *broker) (partitions []int32, err error) {
	described, err := describe(ctx, b, q.madeUpIDs)
	if err != nil {
		return nil, err
	}
	for _, id := range described.gone {
		partitions = append(partitions, snapshot.HomePartition(id, len(q.madeUpIDs)))
	}
	return partitions, nil
}

// listProducers finds the transactional ids of some producer ids, whatever their state.
func listProducers(ctx context.Context, b *broker, producerIDs []int64) (map[int64]string, error) {
	req := kmsg.NewPtrListTransactionsRequest()
	req.ProducerIDFilters = producerIDs
	listed, err := list(ctx, b, req)
	if err != nil {
		return nil, err
	}
	ids := make(map[int64]string, len(listed))
	for _, txn := range listed {
		ids[txn.ProducerID] = txn.TransactionalID
	}
	return ids, nil
}
