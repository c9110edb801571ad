package alerts_test

import "testing"

const (
	recentTimeout  = "recent_timeout_timestamp_seconds"
	neverCommits   = "Its last three transactions or more ended in a timeout, an abort or a restart, so read_committed consumers get nothing from it.\n"
	timesOutAdvice = "Next: its transactions time out. If it is running, raise its transaction.timeout.ms, or make it commit sooner." + listAdvice
	ifRunning      = " If it was running all along, raise its transaction.timeout.ms, or make it commit sooner."
)

var clicks = labels{"application", "clicks"}

func abortedBy(clock string) string {
	return "The broker aborted it by 1970-01-01 " + clock + " UTC. Consumers go on, but never get its records.\nNext: "
}

func (e *exporter) failsInARow(streak value, when span) {
	e.show("application_failure_streak", when, streak, clicks...)
	e.flag("application_open_transactions", when, clicks...)
}

func TestACrashLoopPagesOverARestartUntilACommit(t *testing.T) {
	s := newScenario(t, 150)
	s.lateResults = true
	a := s.exporter("a", "all")
	a.failsInARow(steps(2, 2, 3), span{0, 35})
	a.flag("application_client_info", span{0, 10}, clicks.with("client", "flink")...)
	a.show("application_since_own_end_seconds", span{0, 35}, growing(20), clicks...)
	a.restarts(span{40, 45})
	a.failsInARow(steps(0, 0, 0, 1), span{70, 95})
	a.failsInARow(constant(0), span{100, forever})
	a.show("application_since_own_end_seconds", span{100, forever}, growing(0), clicks...)
	s.fires("NeverCommits", clicks, span{10, 120})
	const summary = `Application "clicks" on prod never commits`
	s.says(10, "NeverCommits", clicks, map[string]string{"summary": summary, "description": neverCommits + `Last seen to commit: 1970-01-01 00:00:10 UTC
Next: read the Flink job's exceptions. It fails before a checkpoint completes.` + listAdvice})
	s.says(80, "NeverCommits", clicks, map[string]string{"summary": summary,
		"description": neverCommits + "Next: read its log, for why it aborts or restarts." + listAdvice})
	s.check()
}

func TestAnApplicationThatWasStoppedPagesForAnHour(t *testing.T) {
	s := newScenario(t, 3850)
	s.step = 70 // Releases of Prometheus differ on a sample at the very start of a range.
	a := s.exporter("a", "all")
	a.failsInARow(constant(3), span{0, 70})
	a.restarts(span{140, 140})
	s.fires("NeverCommits", clicks, span{0, 3710})
	s.check()
}

func TestAReplicaThatIsCutOffKeepsNoStreak(t *testing.T) {
	s := newScenario(t, 70)
	a, cutOff := s.exporter("a", "all"), s.exporter("b", "all")
	cutOff.failsInARow(constant(3), span{0, forever})
	cutOff.losesKafka(span{10, forever})
	a.failsInARow(steps(3, 3, 3, 3, 3, 3, 0), span{0, forever})
	a.show("application_since_own_end_seconds", span{30, forever}, growing(0), clicks...)
	s.fires("NeverCommits", clicks, span{0, 50})
	s.check()
}

func TestATimeoutIsToldAfterTheHoldHasEnded(t *testing.T) {
	s := newScenario(t, 440)
	s.step, s.alertnames = 8, "Late|TimedOut"
	a, h := s.exporter("a", "all"), crashed
	timedOut := labels{"application", "checkout", "topic", "orders"}
	a.holds(h, span{0, 56})
	a.show(recentTimeout, span{64, 360}, constant(95), timedOut...)
	a.show(recentTimeout, span{64, 360}, constant(95), "application", "wordcount", "topic", "orders", "client", "streams")
	a.down = []span{{104, 136}}
	s.fires("Late", h.labels(), span{8, 88})
	s.fires("TimedOut", timedOut, span{64, 416})
	s.says(64, "TimedOut", timedOut, map[string]string{"summary": `A transaction of "checkout" timed out at orders on prod`,
		"description": abortedBy("00:01:35") + "check that the producer writes them again." + ifRunning})
	s.check()
}

func TestAFlinkTimeoutMayNeedAReplay(t *testing.T) {
	s := newScenario(t, 0)
	place := labels{"topic", "orders"}
	s.exporter("a", "all").show(recentTimeout, span{0, 0}, constant(30), place.with("client", "flink")...)
	s.fires("TimedOut", place, span{0, 0})
	s.says(0, "TimedOut", place, map[string]string{"summary": "A transaction timed out at orders on prod", "description": abortedBy("00:00:30") +
		"if a completed Flink checkpoint covered them, the job does not write them again: replay from an earlier savepoint." + ifRunning})
	s.check()
}

func TestTheAdviceFitsTheSituation(t *testing.T) {
	const (
		silent, writing = "its producer has been silent since 1970-01-01 00:00:10 UTC.\n", "its producer is still writing.\n"
		deadline        = "Broker aborts it at: 1970-01-01 00:00:50 UTC" + lost
		commitSooner    = writing + deadline + "\nNext: raise its transaction.timeout.ms, or make it commit sooner." + doNotAbort
		restore         = silent + deadline + "\nNext: if the Flink job is down, restore it from its last checkpoint before then."
		replays         = silent + "It ends by itself at 1970-01-01 00:00:50 UTC, and Kafka Streams replays its input.\nNext: check that the application is running."
	)
	for name, c := range map[string]struct {
		topic, client     string
		pause             float64
		hidden            bool
		page, nearTimeout string
	}{
		"writing":       {topic: "orders", page: commitSooner + listAdvice, nearTimeout: commitSooner},
		"Flink writing": {topic: "orders", client: "flink", page: commitSooner + listAdvice, nearTimeout: commitSooner},
		"Flink silent": {topic: "orders", client: "flink", pause: 20, nearTimeout: restore + doNotAbort,
			page: restore + " If it was redeployed without its state, this is an orphan: see the runbook for forceTerminateTransaction." + doNotAbort + listAdvice},
		"Streams on its offsets": {topic: "__consumer_offsets", client: "streams", pause: 20, page: replays + listAdvice, nearTimeout: replays},
		"no Read": {topic: "orders", pause: 40, hidden: true,
			page:        "its writes cannot be seen without Read on the topic.\n" + deadline + silentAdvice,
			nearTimeout: "its writes cannot be seen.\n" + deadline + nearTimeoutAdvice},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 0)
			s.alertnames = "none"
			a, h := s.exporter("a", "all"), plain
			h.topic, h.client, h.held, h.pause = c.topic, c.client, constant(40), constant(c.pause)
			x := h.transaction()
			if c.hidden {
				x.idle = nil
				a.flag("partition_blocker_writes_hidden", always, h.place()...)
			}
			a.knows(h, usual{2, 0, 3}, always)
			a.holds(h, span{0, 0})
			a.lists(x, span{0, 0})
			const owner = `Owner: "checkout", id "checkout-3"`
			s.says(0, "PartitionStalled", h.labels(), map[string]string{
				"summary": "read_committed consumers are stalled at " + c.topic + "-0 on prod", "held_partitions": "1", "description": owner + `, producer 7, from offset 100
It holds 1 partition.
Held since: 1969-12-31 23:59:50 UTC (usually for up to 2s)
Cause: the transaction is open, and ` + c.page})
			s.says(0, "NearTimeout", x.labels(), map[string]string{"summary": `Transaction "checkout-3" on prod is nearing its timeout`, "held_partitions": "1",
				"description": owner + "\nIt is open on " + c.topic + "-0 among any others, and " + c.nearTimeout})
			s.check()
		})
	}
}
