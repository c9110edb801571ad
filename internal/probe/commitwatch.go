package probe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// commitWatcher catches commits as they are made. A commit is above the LSO only until its transaction ends, and
// a consumer that commits every 5 s keeps step with a scrape every 5 s, which can then come too late for hours.
// A watch outlasts the collection that starts it, so it has connections of its own.
type commitWatcher struct {
	cluster *cluster
	running atomic.Bool
	stop    context.CancelFunc // ends the latest watch, which then closes its connections

	mu   sync.Mutex
	seen []snapshot.CommitWatch
}

func newCommitWatcher(c *cluster) *commitWatcher { return &commitWatcher{cluster: c, stop: func() {}} }

// sightings are those since the last call.
func (w *commitWatcher) sightings() (seen []snapshot.CommitWatch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen, w.seen = w.seen, nil
	return seen
}

func (w *commitWatcher) report(seen snapshot.CommitWatch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, seen)
}

// watch is one run. It ends at its first failure, which costs only evidence: the collections report the cause.
type watch struct {
	*commitWatcher
	layout  *snapshot.Layout
	brokers map[int32]*broker
	readers []*watchedReader
}

// watchedReader is a group on one topic.
type watchedReader struct {
	snapshot.CommitWatch
	commitBeat
	coordinator *broker
	commits     []int64 // as last read, in the order of the partitions
}

func (w *commitWatcher) start(snap *snapshot.Snapshot, wanted []snapshot.CommitWatch) {
	if len(wanted) == 0 || !w.running.CompareAndSwap(false, true) {
		return
	}
	run, budget := watch{commitWatcher: w, layout: snap.Layout, brokers: map[int32]*broker{}}, new(timeBudget)
	for _, member := range answering(w.cluster.members) {
		run.brokers[member.id] = w.cluster.newBroker(member.id, member.addr) // It connects on first use.
		run.brokers[member.id].budget = budget
	}
	for _, one := range wanted {
		if g := slices.IndexFunc(snap.Groups, func(g snapshot.Group) bool { return g.Read && g.Name == one.Group }); g >= 0 {
			if home := run.brokers[snap.Groups[g].Coordinator]; home != nil {
				run.readers = append(run.readers, &watchedReader{CommitWatch: one, commitBeat: newCommitBeat(time.Now()), coordinator: home})
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), snapshot.CommitWatchLength)
	w.stop = cancel
	go func() {
		defer w.running.Store(false)
		defer cancel()
		budget.reset(ctx)
		for run.step(ctx) {
		}
		for _, b := range run.brokers {
			b.Close()
		}
	}()
}

// step waits until some groups are due and reads them. It reports whether the watch goes on.
func (w *watch) step(ctx context.Context) bool {
	w.readers = slices.DeleteFunc(w.readers, func(r *watchedReader) bool { return r.lost })
	if len(w.readers) == 0 {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(slices.MinFunc(w.readers, func(a, b *watchedReader) int { return a.due.Compare(b.due) }).due)):
	}
	now, due := time.Now(), map[*broker][]*watchedReader{}
	for _, r := range w.readers {
		if !r.due.After(now) {
			due[r.coordinator] = append(due[r.coordinator], r)
		}
	}
	advanced, err := fromEach(slices.Collect(maps.Keys(due)), func(b *broker) ([]readerCommit, error) { return w.poll(ctx, b, due[b], now) })
	above, lsoErr := w.keepIf(ctx, slices.Concat(advanced...), lastStable, func(commit, lso int64) bool { return commit > lso })
	above, hwErr := w.keepIf(ctx, above, highWatermark, func(commit, hw int64) bool { return commit <= hw })
	for _, commit := range slices.CompactFunc(above, func(a, b readerCommit) bool { return a.reader == b.reader }) {
		w.report(commit.reader.CommitWatch)
	}
	return errors.Join(err, lsoErr, hwErr) == nil
}

type readerCommit struct {
	reader *watchedReader
	index  snapshot.Index
	offset int64
}

// poll returns the commits that have moved forward.
func (w *watch) poll(ctx context.Context, b *broker, readers []*watchedReader, now time.Time) (advanced []readerCommit, err error) {
	var asked []kmsg.OffsetFetchRequestGroup
	for _, r := range readers {
		g := slices.IndexFunc(asked, func(g kmsg.OffsetFetchRequestGroup) bool { return g.Group == r.Group })
		if g < 0 {
			g, asked = len(asked), append(asked, kmsg.OffsetFetchRequestGroup{Group: r.Group})
		}
		asked[g].Topics = append(asked[g].Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: r.Topic, Partitions: r.Partitions})
	}
	groups := map[string]*snapshot.Group{}
	err = fetchCommits(ctx, b, asked, false, func(fetched *fetchedGroup) { groups[fetched.name] = &snapshot.Group{Topics: fetched.topics} })
	for _, r := range readers {
		group, moved := cmp.Or(groups[r.Group], &snapshot.Group{}), false
		commits := make([]int64, len(r.Partitions))
		for n, number := range r.Partitions {
			p := snapshot.Partition{Topic: r.Topic, Number: number}
			commits[n] = group.Committed(p)
			if i, watched := w.layout.Index(p); watched && r.commits != nil && r.commits[n] >= 0 && commits[n] > r.commits[n] {
				moved, advanced = true, append(advanced, readerCommit{r, i, commits[n]})
			}
		}
		r.commits = commits
		r.observe(now, moved)
	}
	if b.Throttle() > 0 { // The quota is the scrapes' too.
		return advanced, kafka.ErrThrottled
	}
	return advanced, err
}

// keepIf compares commits with one end of their partitions.
func (w *watch) keepIf(ctx context.Context, commits []readerCommit, which end, keep func(commit, offset int64) bool) ([]readerCommit, error) {
	led := partitionsByBroker{}
	for _, commit := range commits {
		if leader := w.brokers[w.layout.Placements[commit.index].Leader]; leader != nil {
			led[leader] = inOrder(append(led[leader], commit.index), cmp.Compare)
		}
	}
	leaders, ends := led.brokers(), map[snapshot.Index]int64{}
	offsets, err := fromEach(leaders, func(b *broker) ([]int64, error) { return w.cluster.listOffsets(ctx, b, w.layout, led[b], which) })
	for l, b := range leaders {
		for n, offset := range offsets[l] {
			ends[led[b][n]] = offset
		}
	}
	return slices.DeleteFunc(commits, func(c readerCommit) bool {
		offset, asked := ends[c.index]
		return !asked || offset == unread || !keep(c.offset, offset)
	}), err
}
