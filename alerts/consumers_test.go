package alerts_test

import "testing"

const (
	billingObjective = `
- record: kafka_txn:freshness_objective_seconds
  labels: {consumergroup: billing}
  expr: vector(300)
- record: kafka_txn:freshness_objective_seconds
  labels: {consumergroup: billing, team: other}
  expr: vector(100)`
	unreadAge     = "consumergroup_oldest_unread_age_seconds"
	unsettledAge  = "consumergroup_unsettled_age_seconds"
	unstable      = "consumergroup_unstable_seconds"
	dirtyReader   = "consumergroup_reads_uncommitted"
	behindWarning = "Group \"billing\" is nearing its freshness objective for orders on prod"
)

var (
	billing         = labels{"consumergroup", "billing"}
	billingOnOrders = billing.with("topic", "orders")
)

func (s *scenario) missesObjective(when span) {
	s.settings = billingObjective
	s.fires("GroupBehind", billingOnOrders.with("severity", "warning"), when)
	s.fires("GroupBehind", billingOnOrders.with("severity", "critical"), when)
}

func TestAGroupNearsItsObjectiveAndThenMissesIt(t *testing.T) {
	s := newScenario(t, 20)
	s.settings = billingObjective
	a, warning := s.exporter("a", "all"), billingOnOrders.with("severity", "warning")
	a.show(unreadAge, span{0, forever}, steps(239.999, 240, 300, 300.001, 0), billingOnOrders...)
	a.show(unreadAge, always, constant(9000), "consumergroup", "no objective", "topic", "orders")
	s.fires("GroupBehind", warning, span{5, 15})
	s.fires("GroupBehind", billingOnOrders.with("severity", "critical"), span{15, 15})
	s.says(5, "GroupBehind", warning, map[string]string{"summary": behindWarning, "description": `Its oldest unread record has waited for at least 4m 0s.
Next: if its lag is withheld, find the transaction that holds the topic. If it is readable, check the consumers.
Do not reset its offsets: that skips records.`})
	s.check()
}

func TestNeitherAnOutageNorTheLowerBoundAfterARestartResolvesIt(t *testing.T) {
	s := newScenario(t, 120)
	s.lateResults = true
	a := s.exporter("a", "all")
	a.show(unreadAge, span{0, 5}, growing(400), billingOnOrders...)
	a.restarts(span{10, 25})
	a.show(unreadAge, span{35, 100}, growing(0), billingOnOrders...)
	a.flag("consumergroup_oldest_unread_is_lower_bound", span{35, 100}, billingOnOrders...)
	a.show(unreadAge, span{105, forever}, constant(0), billingOnOrders...)
	s.missesObjective(span{0, 100})
	s.check()
}

func TestAMissingGroupStandsOnlyWhileItCannotBeRead(t *testing.T) {
	for name, stage := range map[string]func(a *exporter, when span){
		"the groups":  func(a *exporter, when span) { a.fails("groups", when) },
		"a partition": func(a *exporter, when span) { a.show("unreadable_partitions", when, constant(1)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 50)
			s.lateResults = true
			a := s.exporter("a", "all")
			a.show(unreadAge, span{0, 5}, growing(400), billingOnOrders...)
			stage(a, span{10, 35})
			s.missesObjective(span{0, 35})
			s.check()
		})
	}
}

func TestGroupsRecoverThoughOtherPartitionsAndShardsAreOut(t *testing.T) {
	s := newScenario(t, 20)
	a := s.exporter("a", "all groups ^b")
	s.exporter("b", "all groups ^[^b]").down = []span{{5, forever}}
	a.show("unreadable_partitions", always, constant(210))
	a.lacks("groups", "denied")
	a.show(unreadAge, span{0, forever}, steps(400, 405, 0), billingOnOrders...)
	a.show(unstable, span{0, 10}, steps(89.999, 90, 95), billing...)
	s.missesObjective(span{0, 5})
	s.fires("GroupBlocked", billing, span{5, 10})
	s.says(5, "GroupBlocked", billing, map[string]string{"summary": `Consumers of group "billing" on prod cannot start`})
	s.check()
}

func TestAShardOfGroupsThatIsDownKeepsItsAlerts(t *testing.T) {
	s := newScenario(t, 50)
	s.lateResults = true
	s.exporter("a", "all groups ^[^b]")
	b := s.exporter("b", "all groups ^b")
	b.down = []span{{10, forever}}
	b.show(unreadAge, span{0, 5}, growing(400), billingOnOrders...)
	s.missesObjective(span{0, forever})
	s.check()
}

func TestABlockedGroupStaysSoOverARestart(t *testing.T) {
	s := newScenario(t, 120)
	s.lateResults = true
	a := s.exporter("a", "all")
	a.show(unstable, span{0, 5}, growing(90), billing...)
	a.restarts(span{10, 25})
	a.show(unstable, span{65, 100}, growing(5), billing...)
	s.fires("GroupBlocked", billing, span{0, 100})
	s.check()
}

func TestABlockedGroupRecoversThoughAnotherCommitIsPending(t *testing.T) {
	s := newScenario(t, 20)
	s.exporter("a", "all").show(unstable, span{0, forever}, steps(95, 100, 5), billing...)
	s.fires("GroupBlocked", billing, span{0, 5})
	s.check()
}

func TestAnUncommittedReaderUnlessItIsAllowed(t *testing.T) {
	s := newScenario(t, 630)
	s.step = 45
	s.settings = `
- record: kafka_txn:uncommitted_reader_allowed
  labels: {consumergroup: audit-mirror}
  expr: vector(1)`
	a := s.exporter("a", "all")
	a.flag(dirtyReader, span{0, 0}, billingOnOrders...)
	a.flag(dirtyReader, span{0, 0}, "consumergroup", "audit-mirror", "topic", "orders")
	s.fires("GroupReadsUncommitted", billingOnOrders, span{0, 585})
	s.says(0, "GroupReadsUncommitted", billingOnOrders, map[string]string{"summary": `Group "billing" reads uncommitted records of orders on prod`})
	s.check()
}

func TestUnsafeSettings(t *testing.T) {
	for _, c := range []struct{ setting, topic, subject, description string }{
		{"mixed_producers", "orders", "mixed_producers of orders",
			"Plain producers share a partition with transactional ones, so a stuck transaction withholds their records too."},
		{"transaction.partition.verification.enable", "", "transaction.partition.verification.enable",
			"Brokers accept writes outside a transaction, which is how hangs begin. Set it to true."},
		{"min.insync.replicas", "orders", "min.insync.replicas of orders",
			"One lost broker can lose committed transactions or their state. Use 3 replicas, with at least 2 in sync."},
	} {
		t.Run(c.setting, func(t *testing.T) {
			s := newScenario(t, 360)
			s.step = 45
			unsafe := labels{"setting", c.setting, "topic", c.topic}
			s.exporter("a", "all").flag("unsafe_setting_info", span{0, 0}, unsafe...)
			s.fires("UnsafeConfig", unsafe, span{0, 315})
			s.says(0, "UnsafeConfig", unsafe, map[string]string{"summary": c.subject + " endangers transactions on prod", "description": c.description})
			s.check()
		})
	}
}
