//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

var (
	histories    = flag.Uint64("histories", 2, "how many seeded histories to compare with a real consumer")
	historySteps = flag.Int("history-steps", 12, "how many events each has")
)

const (
	historyBeat = 200 * time.Millisecond
	// settleBeats is how many scrapes the exporter has to read a log start or a tail that it finds it needs.
	settleBeats = 2
)

// readCommitted is what a real read_committed consumer is given from an offset up to the LSO, markers left out.
func (s scene) readCommitted(partition int32, from int64) (records []*kgo.Record) {
	stable, err := s.Admin.ListCommittedOffsets(s.Context(), s.topic)
	require.NoError(s, err)
	from = max(from, s.LogStart(s.topic, partition))
	client := s.Client(kafkatest.ReadCommitted, kgo.KeepControlRecords(), kgo.FetchMaxWait(10*time.Millisecond),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{s.topic: {partition: kgo.NewOffset().At(from)}}))
	defer client.Close()
	for from < stable[s.topic][partition].Offset {
		fetches := client.PollFetches(s.Context())
		require.NoError(s, fetches.Err())
		for _, record := range fetches.Records() {
			if from = record.Offset + 1; !record.Attrs.IsControl() {
				records = append(records, record)
			}
		}
	}
	return records
}

// history is random events on one topic, with a group that has no members, as Flink's has.
type history struct {
	scene
	*rand.Rand
	exporter *exportertest.Exporter
	logs     []*historyLog
	events   []string
	// slowest is the longest time between two scrapes, which bounds how well the exporter can date an offset.
	slowest   time.Duration
	scrapedAt time.Time
}

type historyLog struct {
	producer                *kafkatest.Producer
	appeared                []time.Time // by offset
	start, commit, openFrom int64       // openFrom is -1 with no open transaction
}

func (l *historyLog) end() int64 { return int64(len(l.appeared)) }

func (l *historyLog) grow(offsets int) {
	l.appeared = append(l.appeared, slices.Repeat([]time.Time{time.Now()}, offsets)...)
}

func (l *historyLog) stable() int64 {
	if l.openFrom >= 0 {
		return l.openFrom
	}
	return l.end()
}

// randomHistory checks every sample: lag is exact in offsets, and the true age lies within the stated bounds.
func randomHistory(seed uint64) func(scene) {
	return func(s scene) {
		s.Topic(s.topic, 1)
		h := &history{scene: s, Rand: rand.New(rand.NewPCG(seed, 0))}
		h.addLog()
		h.exporter = s.watchSettled()
		h.scrape()
		forms := map[[2]bool]int{} // by whether a sample has the age, and the unsettled age
		for range *historySteps {
			h.step()
			for range settleBeats {
				h.scrape()
			}
			unread := h.unread()
			for range 2 {
				page := h.scrape()
				h.check(page, unread)
				forms[[2]bool{page.Has(unreadAge), page.Has(unsettledAge)}]++
			}
		}
		samples, figures := 2**historySteps, forms[[2]bool{true, false}]
		s.Logf("of %d samples, %d had the age as one figure, %d as two bounds and %d as an upper bound", samples, figures, forms[[2]bool{true, true}], forms[[2]bool{false, true}])
		require.LessOrEqual(s, 10*forms[[2]bool{false, false}], samples, "the age is absent too often")
		require.Positive(s, figures)
	}
}

func (h *history) addLog() {
	n := int32(len(h.logs))
	h.logs = append(h.logs, &historyLog{producer: h.Producer(h.id(text(n)), time.Minute), openFrom: -1})
	h.Commit(h.id("group"), h.topic, n, 0)
}

func (h *history) scrape() exportertest.Page {
	time.Sleep(historyBeat)
	page := h.exporter.Scrape()
	if !h.scrapedAt.IsZero() {
		h.slowest = max(h.slowest, time.Since(h.scrapedAt))
	}
	h.scrapedAt = time.Now()
	return page
}

// awaitLogStart scrapes for the six intervals within which the start of a log is read.
func (h *history) awaitLogStart() {
	for start, page := time.Now(), h.scrape(); time.Since(start).Seconds() < 6*page.Value("scrape_interval_seconds"); {
		page = h.scrape()
	}
}

func (h *history) step() {
	n := h.Int32N(int32(len(h.logs)))
	log, count, event := h.logs[n], 1+h.IntN(12), h.IntN(16)
	commit := func(offset int64) {
		log.commit = offset
		h.Commit(h.id("group"), h.topic, n, offset)
	}
	write := func() {
		log.producer.Add(h.topic, n)
		for range count {
			log.producer.Write(h.topic, n)
			log.grow(1)
		}
	}
	finish := func(commit bool) {
		log.producer.Finish(commit)
		log.grow(1)
		log.openFrom = -1
	}
	what := "nothing"
	switch {
	case log.openFrom >= 0 && event < 8:
		what = fmt.Sprint("end, committing: ", event < 5)
		finish(event < 5)
	case event < 5:
		what = fmt.Sprint("a whole transaction, committing: ", event < 4)
		write()
		finish(event < 4)
	case event < 7:
		what, log.openFrom = "begin", log.end()
		write()
	case event < 8:
		what = "plain"
		h.Plain(h.topic, n, count)
		log.grow(count)
	case event < 13:
		what = "read"
		if records := h.readCommitted(n, log.commit); len(records) > 0 {
			commit(records[max(len(records)-1-h.IntN(8)/6*count, 0)].Offset + 1)
		}
	case event < 14:
		what, log.start = "retention", log.start+h.Int64N(log.stable()-log.start+1)
		h.DeleteRecords(h.topic, n, log.start)
		h.awaitLogStart()
	case event < 15:
		what = "reset"
		commit(log.start + h.Int64N(log.stable()-log.start+1))
	case len(h.logs) < 3:
		what = "a new partition"
		h.AddPartitions(h.topic, len(h.logs)+1)
		h.addLog()
		// A transaction there has the metadata read at once, and not within 30 s.
		n, log = int32(len(h.logs)-1), h.logs[len(h.logs)-1]
		log.openFrom = 0
		write()
		h.exporter.Until(45*time.Second, func(exportertest.Page) bool { return h.scrape().Value("watched_partitions") == float64(len(h.logs)) })
	}
	h.events = append(h.events, fmt.Sprintf("%d: %s; start %d, commit %d, stable %d, end %d", n, what, log.start, log.commit, log.stable(), log.end()))
}

// truth is what the group has yet to read.
type truth struct {
	records            int       // that a consumer is given now
	readable, withheld int64     // offsets
	oldest             time.Time // of those records and the withheld ones; zero if there are none
}

func (h *history) unread() (t truth) {
	for n, log := range h.logs {
		first, records := max(log.commit, log.start), h.readCommitted(int32(n), log.commit)
		t.records, t.readable, t.withheld = t.records+len(records), t.readable+log.stable()-first, t.withheld+log.end()-log.stable()
		next := log.stable()
		if len(records) > 0 {
			next = records[0].Offset
		}
		if next < log.end() && (t.oldest.IsZero() || log.appeared[next].Before(t.oldest)) {
			t.oldest = log.appeared[next]
		}
	}
	return t
}

func (h *history) check(page exportertest.Page, t truth) {
	story := fmt.Sprintf("%+v\n%s\n%s", t, strings.Join(h.events, "\n"), page.Find(unreadAge).String()+" "+page.Find(unsettledAge).String())
	require.EqualValues(h, t.readable, page.Value(readableLag), story)
	require.EqualValues(h, t.withheld, page.Value(withheldLag), story)
	require.LessOrEqual(h, int64(t.records), t.readable, story)

	age, least, most := 0.0, 0.0, 0.0
	if !t.oldest.IsZero() {
		age = h.scrapedAt.Sub(t.oldest).Seconds()
	}
	if page.Has(unreadAge) {
		least = page.Value(unreadAge)
	}
	if most = least; page.Has(unsettledAge) {
		most = page.Value(unsettledAge)
	}
	// The documented accuracy: a fifth and two intervals, besides the time between the scrapes that saw an offset appear.
	slack := age/5 + 2*page.Value("scrape_interval_seconds") + h.slowest.Seconds()
	require.LessOrEqual(h, least, age+slack, "it is shown as later than it is: "+story)
	if !page.Has("consumergroup_oldest_unread_is_lower_bound") {
		require.GreaterOrEqual(h, most, age-slack, "it is shown as fresher than it is: "+story)
	}
}
