package alerts_test

import "testing"

const losing = "consumergroup_losing_data"

func TestTheNarrowestObjectiveWins(t *testing.T) {
	s := newScenario(t, 10)
	s.settings = `
- {record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: billing, topic: orders}, expr: vector(900)}
- {record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: billing}, expr: vector(300)}
- {record: "kafka_txn:freshness_objective_seconds", labels: {topic: refunds}, expr: vector(10)}
- {record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: search, topic: orders}, expr: vector(10)}`
	a := s.exporter("a", "all")
	for _, c := range []struct {
		group, topic string
		age          float64
		pages        bool
	}{
		{"billing", "orders", 700, false}, {"billing", "refunds", 200, false}, {"billing", "clicks", 301, true},
		{"search", "orders", 11, true}, {"search", "refunds", 11, true}, {"search", "clicks", 9000, false},
	} {
		subject := labels{"consumergroup", c.group, "topic", c.topic}
		if a.show(unreadAge, span{0, forever}, constant(c.age), subject...); c.pages {
			s.fires("GroupBehind", subject.with("severity", "warning"), span{0, forever})
			s.fires("GroupBehind", subject.with("severity", "critical"), span{0, forever})
		}
	}
	s.check()
}

func TestWhatIsNotKnownWarnsAndNeverPages(t *testing.T) {
	s := newScenario(t, 60)
	s.settings = billingObjective
	a := s.exporter("a", "all")
	a.show(unsettledAge, span{0, 15}, steps(300, 300.001, 9000), billingOnOrders...)
	a.show(unreadAge, span{20, forever}, constant(0), billingOnOrders...)
	a.show(unsettledAge, always, constant(9000), "consumergroup", "no objective", "topic", "orders")
	s.fires("GroupFreshnessUnknown", billingOnOrders, span{5, 40})
	s.says(5, "GroupFreshnessUnknown", billingOnOrders, map[string]string{
		"summary": `It is not known whether group "billing" meets its freshness objective for orders on prod`,
		"description": `Offsets ahead of it have waited for 5m 0s. They may be records, or only markers and aborted records, or lie on a partition where it has no commit.
Next: check that its consumers run, and commit on every partition.
Do not reset its offsets: that skips any records that are there.`})
	s.check()
}

func TestAPageEndsWhenOnlyADoubtIsLeft(t *testing.T) {
	s := newScenario(t, 30)
	a := s.exporter("a", "all")
	a.show("unreadable_partitions", always, constant(210))
	a.show("consumergroup_readable_lag_offsets", always, constant(51), billingOnOrders...)
	a.show(unreadAge, span{0, 10}, growing(400), billingOnOrders...)
	a.show(unsettledAge, span{0, forever}, growing(900), billingOnOrders...)
	s.missesObjective(span{0, 10})
	s.fires("GroupFreshnessUnknown", billingOnOrders, span{15, forever})
	s.check()
}

func TestAPageStandsOverARestartThatLeavesADoubt(t *testing.T) {
	s := newScenario(t, 150)
	s.lateResults = true
	a := s.exporter("a", "all")
	a.show(unreadAge, span{0, 5}, growing(400), billingOnOrders...)
	a.restarts(span{10, 25})
	a.show(unsettledAge, span{30, forever}, growing(0), billingOnOrders...)
	a.flag("consumergroup_oldest_unread_is_lower_bound", span{30, forever}, billingOnOrders...)
	s.missesObjective(span{0, forever})
	s.check()
}

func TestLosingDataBehindAHoldOrWithAnObjective(t *testing.T) {
	s := newScenario(t, 60)
	s.settings = billingObjective
	a, held := s.exporter("a", "all"), labels{"consumergroup", "search", "topic", "orders"}
	a.show(unreadAge, always, constant(0), billingOnOrders...)
	a.show("consumergroup_expired_offsets", span{0, forever}, constant(900), billingOnOrders...)
	a.flag(losing, span{0, 20}, billingOnOrders.with("behind_hold", "false")...)
	a.flag(losing, span{0, forever}, "consumergroup", "abandoned", "topic", "orders", "behind_hold", "false")
	a.flag(losing, span{50, forever}, held.with("behind_hold", "true")...)
	s.fires("GroupLosingData", billingOnOrders, span{0, 45})
	s.fires("GroupLosingData", held, span{50, forever})
	const doNot = ".\nDo not take a falling lag as recovery: deleted records leave it too."
	s.says(0, "GroupLosingData", billingOnOrders, map[string]string{
		"summary":     `Retention is deleting records of orders that group "billing" has not read on prod`,
		"description": "Offsets lost: 900\nNext: raise the topic's retention now. Then check the consumers" + doNot})
	s.says(55, "GroupLosingData", held, map[string]string{
		"summary":     `Retention is deleting records of orders that group "search" has not read on prod`,
		"description": "Next: raise the topic's retention now. Then find the transaction that holds the topic" + doNot})
	s.check()
}

func TestAHoldsPageSaysThatRetentionIsDeletingIt(t *testing.T) {
	s := newScenario(t, 0)
	s.alertnames = "Late"
	a, h := s.exporter("a", "all"), hold{cause: "unknown", held: growing(20), producersUnread: true}
	a.holds(h, span{0, 0})
	a.show("partition_expired_offsets", span{0, 0}, constant(40), h.place()...)
	s.fires("Late", h.labels(), span{0, 0})
	s.says(0, "Late", h.labels(), map[string]string{"summary": lateSummary, "description": `Owner: no transactional id known
Held since: 1970-01-01 00:00:10 UTC
Retention is already deleting what it withholds: 40 offsets are gone. Raise the topic's retention now.
Cause: unknown, because something could not be seen.
Broker aborts it at: not known.` + unknownAdvice})
	s.check()
}

func TestAnObjectiveThatMatchesNoData(t *testing.T) {
	s := newScenario(t, 180)
	s.step = 45
	s.settings = billingObjective + `
- {record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: billing, topic: ordres}, expr: vector(900)}
- {record: "kafka_txn:freshness_objective_seconds", labels: {topic: orders}, expr: vector(900)}
- {record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: late}, expr: vector(900)}`
	a, typo := s.exporter("a", "all"), billing.with("topic", "ordres", "job", "", "cluster", "")
	a.show(unreadAge, always, constant(0), billingOnOrders...)
	a.show(unsettledAge, span{0, forever}, constant(20), "consumergroup", "late", "topic", "clicks")
	s.fires("ObjectiveUnmatched", typo, span{45, forever})
	s.says(90, "ObjectiveUnmatched", typo, map[string]string{
		"summary": `The freshness objective for group "billing" on "ordres" matches no data`,
		"description": `No exporter shows such a group reading that topic, so the objective can never page.
Next: check its spelling, the exporter's filters and ACLs, and that the group still exists. Remove the objective if it is obsolete.
Do not take silence from KafkaTxnGroupBehind as freshness.`})
	s.check()
}
