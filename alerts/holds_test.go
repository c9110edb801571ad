package alerts_test

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	lateSummary    = "A transaction is late at orders-0 on prod"
	stalledSummary = "read_committed consumers are stalled at orders-0 on prod"
	restoreAdvice  = `
Next: restore the producer before then. Restart a Flink job from its last checkpoint.
Do not abort it by hand: its job may still commit it.`
	nearTimeoutAdvice = `
Next: restore the producer before then. If it is healthy, raise its transaction.timeout.ms.
Do not abort it by hand: its job may still commit it.`
	unknownAdvice = `
Next: run "kafka_txn_exporter check", and look at this topic's producers.
Do not abort it: it may be live.`
)

func TestAbandonedTransaction(t *testing.T) {
	s := newScenario(t, 90)
	a, h := s.exporter("a", "all"), crashed
	h.held = steps(1, 5.999, 6, 15, 20, 25, 30, 30.001, 41, 46, 51)
	x := h.transaction()
	x.idle = steps(0, 0, 0, 0, 0, 0, 0, 0, 9.999, 10, 15)
	a.holds(h, span{0, 50})
	a.lists(x, span{0, 50})
	a.show("partition_gap_offsets", span{0, 50}, growing(10), h.place()...)
	a.show("partition_usual_gap_duration_seconds", span{0, 50}, constant(0.5), h.place()...)
	a.flag("partition_waiting_group_info", span{0, 50}, h.place().with("consumergroup", "billing")...)
	a.show("application_held_partitions", span{0, 50}, constant(209), "application", "checkout", "topic", "refunds")

	s.fires("Late", h.labels(), span{10, 75})
	s.fires("PartitionStalled", h.labels(), span{35, 75})
	s.fires("NearTimeout", x.labels(), span{35, 50})
	s.fires("StuckConfirmed", h.labels(), span{45, 50})

	s.says(40, "PartitionStalled", h.labels(), map[string]string{"summary": stalledSummary, "held_partitions": "210", "description": `Owner: "checkout", id "checkout-3", producer 7, from offset 100
It holds 210 partitions.
Held since: 1970-01-01 00:00:29 UTC (a hold here usually lasts 500ms)
Offsets withheld: at least 50
Group waiting: "billing"
Cause: the producer has left its transaction open.
Broker aborts it at: 1970-01-01 00:01:29 UTC, and its records are then lost.` + restoreAdvice})
	s.says(40, "NearTimeout", x.labels(), map[string]string{
		"summary": `Transaction "checkout-3" on prod is nearing its timeout`, "held_partitions": "210", "description": `Owner: "checkout", id "checkout-3"
Broker aborts it at: 1970-01-01 00:01:29 UTC, and its records are then lost, on orders-0 among any others.` + nearTimeoutAdvice})
	s.says(45, "StuckConfirmed", h.labels(), map[string]string{
		"summary": "A producer that no longer writes holds orders-0 on prod, and records pile up behind it"})
	s.check()
}

func TestSlowScrapesAndEvaluations(t *testing.T) {
	s := newScenario(t, 420)
	s.step, s.lateResults = 30, true
	a, h := s.exporter("a", "all"), crashed
	h.timeout = 300
	x := h.transaction()
	x.idle = growing(0)
	a.holds(h, span{0, 240})
	a.lists(x, span{0, 240})
	a.show("partition_gap_offsets", span{0, 240}, growing(10), h.place()...)
	s.fires("Late", h.labels(), span{30, 270})
	s.fires("PartitionStalled", h.labels(), span{30, 270})
	s.fires("StuckConfirmed", h.labels(), span{60, 240})
	s.fires("NearTimeout", x.labels(), span{150, 240})
	s.check()
}

// The exporter's tests read the same table.
func TestWhatIsLate(t *testing.T) {
	s := newScenario(t, 0)
	s.alertnames = "Late"
	rows, err := csv.NewReader(strings.NewReader(read(t, "tests/late.csv"))).ReadAll()
	require.NoError(t, err)
	require.Equal(t, "name,held_seconds,timeout_seconds,usual_seconds,interval_seconds,cause,late", strings.Join(rows[0], ","))
	number := func(cell string) float64 {
		n, err := strconv.ParseFloat(cell, 64)
		require.NoError(t, err)
		return n
	}
	for _, row := range rows[1:] {
		name, held, timeout, usual, interval, cause, late := row[0], row[1], row[2], row[3], row[4], row[5], row[6]
		e, h := s.exporter(name, name), hold{topic: name, cause: cause, held: constant(number(held))}
		if timeout != "" {
			h.timeout = number(timeout)
		}
		if usual != "" {
			e.show("partition_usual_gap_duration_seconds", always, constant(number(usual)), h.place()...)
		}
		e.show("scrape_interval_seconds", always, constant(number(interval)))
		e.holds(h, span{0, 0})
		if late == "true" {
			s.fires("Late", h.labels(), span{0, 0})
		}
	}
	s.check()
}

func TestAGapThatDoesNotGrowConfirmsNothing(t *testing.T) {
	s := newScenario(t, 50)
	s.alertnames = "PartitionStalled|StuckConfirmed"
	a, x := s.exporter("a", "all"), crashed.transaction()
	x.idle = growing(1)
	a.holds(crashed, span{0, forever})
	a.lists(x, span{0, forever})
	a.show("partition_gap_offsets", span{0, forever}, constant(10), crashed.place()...)
	s.fires("PartitionStalled", crashed.labels(), span{30, forever})
	s.check()
}

func TestOverrides(t *testing.T) {
	s := newScenario(t, 10)
	s.alertnames = "PartitionStalled"
	s.settings = `
- record: kafka_txn:topic_threshold
  labels: {name: stalled_seconds, topic: nightly-load}
  expr: vector(600)
- record: kafka_txn:application_threshold
  labels: {name: stalled_seconds, application: click-sessions}
  expr: vector(300)
- record: kafka_txn:application_threshold
  labels: {name: late_seconds, application: patient}
  expr: vector(1000)
- record: kafka_txn:topic_threshold
  labels: {name: stalled_seconds, topic: nightly-load, team: other}
  expr: vector(100)
- record: kafka_txn:application_threshold
  labels: {name: stalled_seconds, application: click-sessions, team: other}
  expr: vector(100)`
	a := s.exporter("a", "all")
	for i, c := range []struct {
		topic, application string
		limit              float64
	}{
		{"orders", "checkout", 30}, {"nightly-load", "checkout", 600}, {"nightly-load", "", 600},
		{"orders", "click-sessions", 300}, {"nightly-load", "click-sessions", 300}, {"orders", "patient", 999.9995},
	} {
		h := hold{topic: c.topic, partition: strconv.Itoa(i), application: c.application, held: steps(c.limit-5, c.limit, c.limit+0.001)}
		a.holds(h, span{0, forever})
		s.fires("PartitionStalled", h.labels(), span{10, forever})
	}
	s.check()
}

func TestAClockThatIsOffCountsForNothing(t *testing.T) {
	s := newScenario(t, 10)
	a, h := s.exporter("a", "all"), crashed
	h.held, h.verified = growing(600), growing(0)
	a.holds(h, span{0, forever})
	a.lists(h.transaction(), span{0, forever})
	s.fires("Late", h.labels(), span{10, forever})
	s.check()
}

func TestTheUsualIsRememberedByPartitionOrElseByTopic(t *testing.T) {
	s := newScenario(t, 25)
	s.alertnames = "Late"
	old, young := s.exporter("old", "all"), s.exporter("young", "other filters")
	old.absent, young.absent = []span{{10, forever}}, []span{{s.start(), 10}}
	own := hold{held: steps(35, 35.001)}
	sibling := hold{partition: "1", held: steps(60, 65, 65.001)}
	stranger := hold{topic: "new", held: growing(6)}
	old.show("partition_usual_gap_duration_seconds", span{0, 0}, constant(20), own.place()...)
	old.show("topic_usual_gap_duration_seconds", span{0, 0}, constant(40), "topic", "orders")
	for _, h := range []hold{own, sibling, stranger} {
		young.holds(h, span{15, forever})
	}
	s.fires("Late", own.labels(), span{20, forever})
	s.fires("Late", sibling.labels(), span{25, forever})
	s.fires("Late", stranger.labels(), span{15, forever})
	s.check()
}

func TestLearningTheOwnerKeepsTheWarningAndRoutesThePage(t *testing.T) {
	s := newScenario(t, 100)
	s.lateResults = true
	a, unknown, known := s.exporter("a", "all"), hold{cause: "unknown", held: growing(1)}, crashed
	known.held = growing(31)
	a.holds(unknown, span{0, 25})
	a.holds(known, span{30, 55})
	s.fires("Late", unknown.labels(), span{5, 80})
	s.fires("PartitionStalled", known.labels(), span{30, 80})
	s.says(5, "Late", unknown.labels(), map[string]string{"summary": lateSummary, "description": ownerless + noDeadline + unknownAdvice})
	s.check()
}

func TestALongTimeoutThatIsLearnedLateStopsThePage(t *testing.T) {
	s := newScenario(t, 85)
	a, unknown, flink := s.exporter("a", "all"), hold{cause: "unknown", held: growing(1)}, crashed
	flink.held, flink.timeout = growing(16), 900
	a.holds(unknown, span{0, 10})
	a.holds(flink, span{15, 55})
	s.fires("Late", unknown.labels(), span{5, 80})
	s.check()
}

func TestTheNextBlockerIsJudgedByItself(t *testing.T) {
	for name, usual := range map[string]float64{"healthy": 100, "dead": 1} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 105)
			s.lateResults = true
			a := s.exporter("a", "all")
			next := hold{id: "clicks-1-7", application: "clicks", offset: constant(150), held: growing(35), timeout: 300}
			a.show("partition_usual_gap_duration_seconds", span{60, forever}, constant(usual), next.place()...)
			a.holds(crashed, span{0, 55})
			a.holds(next, span{60, forever})
			s.fires("Late", crashed.labels(), span{5, 80})
			s.fires("PartitionStalled", crashed.labels(), span{30, 80})
			if name == "dead" {
				s.fires("Late", next.labels(), span{60, forever})
				s.fires("PartitionStalled", next.labels(), span{60, forever})
			}
			s.check()
		})
	}
}

func TestALateHoldThatThenWaitsForReplicationDoesNotPage(t *testing.T) {
	s := newScenario(t, 40)
	a, waiting := s.exporter("a", "all"), crashed
	waiting.cause, waiting.held = "replication", growing(16)
	a.holds(crashed, span{0, 10})
	a.holds(waiting, span{15, forever})
	s.fires("Late", crashed.labels(), span{5, forever})
	s.check()
}

func TestReplicationStall(t *testing.T) {
	s := newScenario(t, 115)
	s.lateResults = true
	a, h := s.exporter("a", "all"), hold{cause: "replication", held: growing(1)}
	a.holds(h, span{0, forever})
	a.show("partition_high_watermark", span{0, 65}, constant(100), h.place()...)
	a.show("partition_high_watermark", span{70, forever}, growing(150), h.place()...)
	a.show("partition_replication_stall_seconds", span{10, 35}, steps(14.999, 15, 20), h.place()...)
	a.restarts(span{40, 50})
	a.show("partition_replication_stall_seconds", span{60, 65}, growing(5), h.place()...)
	a.show("partition_replica_lag_offsets", span{10, 35}, constant(100), h.place().with("broker", "2")...)
	a.flag("partition_replica_unreadable", span{10, 35}, h.place().with("broker", "3")...)
	a.show("partition_replica_lag_offsets", span{10, 35}, constant(0), h.place().with("broker", "4")...)
	s.fires("ReplicationStalled", h.place(), span{15, 90})
	s.says(15, "ReplicationStalled", h.place(), map[string]string{
		"summary": "Replication is stalled at orders-0 on prod", "description": `The high watermark is stuck below the log end, so no consumer gets newer records.
Broker 2 is at least 100 offsets behind.
Broker 3 does not answer.
Next: bring the follower back, and check that the controller quorum is up.
Do not abort any transaction: none is at fault.`})
	s.check()
}

func TestLargeGap(t *testing.T) {
	s := newScenario(t, 10)
	a, place := s.exporter("a", "all"), crashed.place()
	a.show("partition_gap_duration_seconds", span{0, 5}, constant(1), place...)
	a.show("partition_gap_offsets", span{0, 5}, steps(100000, 100001), place...)
	s.fires("GapLarge", place, span{5, 5})
	s.says(5, "GapLarge", place, map[string]string{"summary": "100001 offsets are withheld at orders-0 on prod"})
	s.check()
}
