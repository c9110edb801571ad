//go:build e2e

package e2e

import (
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// The grounds on which a hang can be proven.
const disowned, unknownToAll = "disowned", "unknown_to_all"

// requireGrounds expects these grounds to be open, and no other.
func requireGrounds(s scene, page exportertest.Page, want ...string) {
	s.Helper()
	var open []string
	for _, ground := range []string{disowned, unknownToAll} {
		if page.Value("hang_proof_available", "ground", ground) == 1 {
			open = append(open, ground)
		}
	}
	require.Equal(s, want, open, page)
}

// staysUnknown expects a hold to be unknown for longer than a proof takes, and returns the pages that showed it.
func staysUnknown(s scene, exporter *exportertest.Exporter, hold ...string) (pages []exportertest.Page) {
	s.Helper()
	exporter.UntilSeries(blocker, hold...)
	exporter.For(3*time.Second, func(page exportertest.Page) {
		require.Equal(s, "unknown", page.Label("cause", blocker, hold...))
		require.Positive(s, page.Value("partition_verified_gap_duration_seconds", hold...), "a stall must still page")
		pages = append(pages, page)
	})
	return pages
}

func hangWithNoStateLog(s scene) {
	s.Topic(s.topic, 1)
	producer, _ := s.Hang(s.topic, 0)
	exporter := s.watch("--audit.interval=1s")
	for _, page := range staysUnknown(s, exporter) {
		require.True(s, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "unsupported"), page)
		requireGrounds(s, page)
	}

	s.CreateStateLog()
	exporter.UntilSeries(blocker, "cause", "hanging")
	requireGrounds(s, exporter.UntilGone("collector_unavailable"), disowned, unknownToAll)
	producer.ForceAbort(s.topic, 0)
}

func provenInTwoScrapes(s scene) {
	s.Topic(s.topic, 2)
	running := s.watch()
	requireGrounds(s, running.Scrape(), disowned, unknownToAll)
	known, start := s.HangWithID(s.id("late"), time.Minute, s.topic, 0)
	s.Hang(s.topic, 1)

	for _, exporter := range []*exportertest.Exporter{running, s.watch()} {
		first := exporter.Scrape()
		require.Len(s, first.Find("partition_gap_offsets"), 2, first)
		require.False(s, first.Has(blocker, "cause", "hanging"), "one scrape proves nothing")
		time.Sleep(1100 * time.Millisecond)
		second := exporter.Scrape()
		require.True(s, second.Has(blocker, "cause", "hanging", "partition", "0", "transactional_id", known.ID, "start_offset", text(start)), second)
		require.True(s, second.Has(blocker, "cause", "hanging", "partition", "1", "transactional_id", ""), second)
	}
}

// A coordinator that is missing stops the proof only for the hangs that it could explain.
func leaderlessStatePartition(s scene) {
	const working, leaderless, stopped = 0, 1, 2
	s.CreateStateLog()
	s.Move(snapshot.StateTopic, leaderless, stopped)
	provable, unseen, noID := s.id("provable"), s.id("unseen"), s.id("no-id")
	for _, topic := range []string{provable, unseen, noID} {
		s.TopicOn(topic, 0, 1, 2)
	}
	owner, _ := s.HangWithID(s.idOn(working), time.Minute, provable, 0)
	s.HangWithID(s.idOn(leaderless), time.Minute, unseen, 0)
	s.Hang(noID, 0)

	s.cluster.Nodes[stopped].Stop()
	exporter := s.watch()
	exporter.UntilSeries(blocker, "topic", provable, "cause", "hanging", "transactional_id", owner.ID)
	for _, page := range staysUnknown(s, exporter, "topic", unseen) {
		require.Equal(s, "unknown", page.Label("cause", blocker, "topic", noID))
		require.Equal(s, "hanging", page.Label("cause", blocker, "topic", provable))
		require.Zero(s, page.Value("collector_success", "collector", "transactions"), "the missing coordinator must show")
	}

	s.cluster.Nodes[stopped].Restart()
	exporter.Until(time.Minute, func(page exportertest.Page) bool { return len(page.Find(blocker, "cause", "hanging")) == 3 })
	s.Move(snapshot.StateTopic, leaderless, 2, 0, 1)
}

// idOn names a producer of this scene whose records are kept in this partition of the state log.
func (s scene) idOn(statePartition int32) string {
	for n := 0; ; n++ {
		if id := s.id(text(n)); snapshot.HomePartition(id, kafkatest.StatePartitions) == statePartition {
			return id
		}
	}
}
