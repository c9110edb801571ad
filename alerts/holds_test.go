package alerts_test

import (
	"cmp"
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	lateSummary       = "A transaction is late at orders-0 on prod"
	stalledSummary    = "read_committed consumers are stalled at orders-0 on prod"
	listAdvice        = "\nAll that is open now: kafka_txn_exporter list"
	doNotAbort        = "\nDo not abort it by hand while its job may still commit it."
	lost              = ", and its records are then lost."
	silentSince       = "\nCause: the transaction is open, and its producer has been silent since "
	silentAdvice      = "\nNext: check the producer. If it is dead, starting it with the same id aborts the transaction at once." + doNotAbort + listAdvice
	nearTimeoutAdvice = "\nNext: check the producer. If it is healthy, raise its transaction.timeout.ms." + doNotAbort
	unknownAdvice     = `
Next: run "kafka_txn_exporter check", and look at this topic's producers.
Do not abort it: it may be live.` + listAdvice
)

func TestAbandonedTransaction(t *testing.T) {
	s := newScenario(t, 90)
	a, h := s.exporter("a", "all"), crashed
	h.held = steps(1, 4.999, 5, 15, 20, 25, 30, 30.001, 41, 46, 51)
	x := h.transaction()
	x.idle = steps(0, 0, 0, 0, 0, 0, 0, 0, 9.999, 10, 15)
	a.holds(h, span{0, 50})
	a.lists(x, span{0, 50})
	a.show("partition_gap_offsets", span{0, 50}, growing(10), h.place()...)
	a.knows(h, usual{0.5, 0, 1}, always)
	a.flag("partition_waiting_group_info", span{0, 50}, h.place().with("consumergroup", "billing")...)
	a.show("application_held_partitions", span{0, 50}, constant(209), "application", "checkout", "topic", "refunds")

	s.fires("Late", h.labels(), span{10, 75})
	s.fires("PartitionStalled", h.labels(), span{35, 75})
	s.fires("NearTimeout", x.labels(), span{35, 50})
	s.fires("StuckConfirmed", h.labels(), span{45, 50})

	s.says(40, "PartitionStalled", h.labels(), map[string]string{"summary": stalledSummary, "held_partitions": "210", "description": `Owner: "checkout", id "checkout-3", producer 7, from offset 100
It holds 210 partitions.
Held since: 1970-01-01 00:00:29 UTC (usually for up to 500ms)
Offsets withheld: at least 50
Group waiting: "billing"` + silentSince + `1970-01-01 00:00:29 UTC.
Broker aborts it at: 1970-01-01 00:01:29 UTC` + lost + silentAdvice})
	s.says(40, "NearTimeout", x.labels(), map[string]string{
		"summary": `Transaction "checkout-3" on prod is nearing its timeout`, "held_partitions": "210", "description": `Owner: "checkout", id "checkout-3"
It is open on orders-0 among any others, and its producer has been silent since 1970-01-01 00:01:00 UTC.
Broker aborts it at: 1970-01-01 00:01:29 UTC` + lost + nearTimeoutAdvice})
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
	s.fires("PartitionStalled", h.labels(), span{150, 270})
	s.fires("StuckConfirmed", h.labels(), span{180, 240})
	s.fires("NearTimeout", x.labels(), span{150, 240})
	s.check()
}

// The exporter's tests read the same table.
func TestWhatIsLate(t *testing.T) {
	s := newScenario(t, 0)
	s.alertnames = "Late"
	rows, err := csv.NewReader(strings.NewReader(read(t, "tests/late.csv"))).ReadAll()
	require.NoError(t, err)
	require.Equal(t, "name,held_seconds,timeout_seconds,pause_seconds,application_silent,usual_seconds,usual_pause_seconds,usual_transactions,interval_seconds,cause,late",
		strings.Join(rows[0], ","))
	number := func(cell string) float64 {
		n, err := strconv.ParseFloat(cmp.Or(cell, "0"), 64)
		require.NoError(t, err)
		return n
	}
	for _, row := range rows[1:] {
		e := s.exporter(row[0], row[0])
		e.show("scrape_interval_seconds", always, constant(number(row[8])))
		for partition, application := range []string{"", row[0]} {
			h := hold{
				topic: row[0], partition: strconv.Itoa(partition), application: application, cause: row[9],
				held: constant(number(row[1])), timeout: number(row[2]), pause: constant(number(row[3])), othersWrite: row[4] != "true",
			}
			if row[5] != "" {
				e.knows(h, usual{number(row[5]), number(row[6]), number(row[7])}, span{0, 0})
			}
			e.holds(h, span{0, 0})
			if row[10] == "true" {
				s.fires("Late", h.labels(), span{0, 0})
			}
		}
	}
	s.check()
}

func TestWhatPages(t *testing.T) {
	s := newScenario(t, 0)
	s.alertnames = "PartitionStalled"
	a := s.exporter("a", "all")
	for name, c := range map[string]struct {
		held, pause, timeout, learnedFrom float64
		pages                             bool
	}{
		"at 30 s":                        {30, 20, 50, 30, false},
		"over 30 s":                      {30.001, 20, 50, 0, true},
		"at half its timeout":            {150, 100, 300, 29, false},
		"past half its timeout":          {150.001, 100, 300, 29, true},
		"past half the stand-in":         {30.001, 20, 0, 0, true},
		"established, at a tenth":        {90, 80, 900, 30, false},
		"established, past a tenth":      {90.001, 80, 900, 30, true},
		"not yet established":            {90.001, 80, 900, 29, false},
		"established but still writing":  {450, 0, 900, 30, false},
		"writing, overdue and past half": {450.001, 0, 900, 3, true},
		"writing, past half, not late":   {450.001, 0, 900, 2, false},
	} {
		h := hold{topic: name, application: name, held: constant(c.held), pause: constant(c.pause), timeout: c.timeout}
		if c.learnedFrom > 0 {
			a.knows(h, usual{10, 0, c.learnedFrom}, always)
		}
		if a.holds(h, span{0, 0}); c.pages {
			s.fires("PartitionStalled", h.labels(), span{0, 0})
		}
	}
	s.check()
}

func TestAProvenOrProbableHangIsLateWhateverIsUsual(t *testing.T) {
	s := newScenario(t, 5)
	s.alertnames = "Late"
	a := s.exporter("a", "all")
	a.knows(hang, usual{600, 600, 30}, always)
	a.holds(hang, span{0, forever})
	s.fires("Late", hang.labels(), span{5, 5})
	writing := hold{partition: "1", cause: "unknown", held: growing(900), pause: constant(0)}
	a.holds(writing, span{0, forever})
	a.flag("partition_probably_hanging", span{5, 5}, writing.place()...)
	s.fires("Late", writing.labels(), span{5, 5})
	s.check()
}

func TestARaisedLateSecondsDelaysEveryWayOfBeingLate(t *testing.T) {
	s := newScenario(t, 5)
	s.alertnames = "Late"
	s.settings = `
- record: kafka_txn:topic_threshold
  labels: {name: late_seconds, topic: orders}
  expr: vector(55)`
	a := s.exporter("a", "all")
	for name, c := range map[string]struct {
		usual
		pause float64
	}{"stopped": {usual{100, 0, 1}, 10}, "overdue": {usual{1, 0, 3}, 0}, "expiring": {usual{40, 40, 3}, 40}} {
		h := hold{partition: name, application: name, held: steps(54.999, 55), pause: constant(c.pause), timeout: 60}
		a.knows(h, c.usual, always)
		a.holds(h, span{0, 5})
		s.fires("Late", h.labels(), span{5, 5})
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
	s.fires("Late", h.labels(), span{5, forever})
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
	for name, seconds := range map[string]float64{"healthy": 100, "dead": 1} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 105)
			s.lateResults = true
			a := s.exporter("a", "all")
			next := hold{id: "clicks-1-7", application: "clicks", offset: constant(150), held: growing(35), timeout: 300}
			a.knows(next, usual{seconds, seconds, 30}, always)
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
