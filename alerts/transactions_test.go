package alerts_test

import "testing"

const (
	stuckAdvice = `
Next: check the in-sync replicas of its partitions and of __transaction_state, then the coordinator's log.
Do not abort it: it may be a commit that is written elsewhere.` + listAdvice
	overdueAdvice = `
Next: read the coordinator's log. If it cannot fence the producer, the runbook frees each partition with abort --start-offset.
Do not abort it once it is in a Prepare state.` + listAdvice
)

// blocks lists a transaction, and names it as a blocker, without the series that the alerts on holds need.
func (e *exporter) blocks(x transaction, when span) {
	e.lists(x, when)
	e.flag("partition_blocker_info", when, x.labels().with("cause", "ongoing")...)
}

func TestACommitThatNeverCompletesMakesOnePage(t *testing.T) {
	s := newScenario(t, 45)
	a, h := s.exporter("a", "all"), crashed
	h.cause, h.held = "completing", growing(31)
	x := h.transaction()
	x.state, x.completing = "PrepareCommit", steps(29.999, 30, 35)
	a.holds(h, span{0, 10})
	a.lists(x, span{0, 10})
	s.fires("Late", h.labels(), span{0, 35})
	s.fires("PartitionStalled", h.labels(), span{5, 35})
	s.fires("CoordinatorStuck", x.labels(), span{5, 35})
	s.says(5, "CoordinatorStuck", x.labels(), map[string]string{
		"summary": `The coordinator cannot end transaction "checkout-3" on prod`, "held_partitions": "1", "description": `Owner: "checkout", id "checkout-3"
It is in PrepareCommit, on orders-0 among any others. No timeout ends it until the coordinator can write again.` + stuckAdvice})
	s.says(5, "Late", h.labels(), map[string]string{"summary": lateSummary, "held_partitions": "1", "description": `Owner: "checkout", id "checkout-3", producer 7, from offset 100
It holds 1 partition.
Held since: 1969-12-31 23:59:59 UTC
Cause: the transaction is decided, but its marker does not reach the partition. No timeout ends it.
Next: check the partition's in-sync replicas and the coordinator's log.
Do not abort it: it may be a commit that is written elsewhere.` + listAdvice})
	s.check()
}

func TestOngoingPastItsTimeoutAndThenTheNextOfTheSameId(t *testing.T) {
	s := newScenario(t, 40)
	x := crashed.transaction()
	x.age = steps(74.999, 75, 80, 2, 7, 12, 17, 22, 27)
	s.exporter("a", "all").blocks(x, span{0, forever})
	s.fires("NearTimeout", x.labels(), span{0, 10})
	s.fires("CoordinatorStuck", x.labels(), span{5, 35})
	s.check()
}

// The coordinator cannot fence a producer at its last epoch, and goes on showing the transaction after an abort by hand.
func TestOngoingFarPastItsTimeoutPagesOnceAndEndsWhenThePartitionIsFreed(t *testing.T) {
	s := newScenario(t, 125)
	s.lateResults = true
	a, h := s.exporter("a", "all"), crashed
	h.timeout = 10
	a.holds(h, span{0, 80})
	a.lists(h.transaction(), span{0, forever})
	s.fires("Late", h.labels(), span{5, 105})
	s.fires("NearTimeout", h.transaction().labels(), span{5, forever})
	s.fires("CoordinatorStuck", h.transaction().labels(), span{25, 105})
	s.says(25, "CoordinatorStuck", h.transaction().labels(), map[string]string{
		"summary": `The coordinator cannot end transaction "checkout-3" on prod`, "held_partitions": "1", "description": `Owner: "checkout", id "checkout-3"
It is in Ongoing, on orders-0 among any others. No timeout ends it until the coordinator can write again.` + overdueAdvice})
	s.check()
}

func TestAUsualAgeIsNotNearTheTimeout(t *testing.T) {
	s := newScenario(t, 5)
	a := s.exporter("a", "all")
	for _, h := range []hold{crashed, {partition: "1", id: "5f0c9e1d", timeout: 60}} {
		h.held = steps(35, 35.001)
		a.knows(h, usual{20, 0, 1}, always)
		a.lists(h.transaction(), span{0, 5})
		s.fires("NearTimeout", h.transaction().labels(), span{5, 5})
	}
	s.check()
}

func TestATransactionWithNoPartitionAndNoApplication(t *testing.T) {
	s := newScenario(t, 10)
	x := transaction{id: "5f0c9e1d", age: steps(30, 30.001), timeout: 60}
	s.exporter("a", "all").lists(x, span{0, 5})
	s.fires("NearTimeout", x.labels(), span{5, 5})
	s.check()
}

func TestADecidedTransactionIsNoLongerNearItsTimeout(t *testing.T) {
	s := newScenario(t, 15)
	a, x := s.exporter("a", "all"), crashed.transaction()
	x.age = growing(35)
	a.lists(x, span{0, 5})
	x.state, x.age = "PrepareCommit", growing(45)
	a.lists(x, span{10, forever})
	s.fires("NearTimeout", x.labels(), span{0, 5})
	s.check()
}

func TestATransactionOutlastsARestartASilentCoordinatorAndAnotherNamedPartition(t *testing.T) {
	s := newScenario(t, 170)
	s.lateResults = true
	a, x := s.exporter("a", "all"), crashed.transaction()
	x.age = growing(80)
	a.blocks(x, span{0, 35})
	a.restarts(span{40, 45})
	a.flag("coordinator_undecided", span{50, 85}, "state_partition", "7")
	again := x
	again.age, again.verified, again.place = growing(170), growing(0), labels{"topic", "orders", "partition", "1"}
	a.blocks(again, span{90, 125})
	s.fires("NearTimeout", x.labels(), span{0, 125})
	s.fires("CoordinatorStuck", x.labels(), span{0, 150})
	s.says(60, "CoordinatorStuck", x.labels(), map[string]string{
		"summary": `The coordinator cannot end transaction "checkout-3" on prod`, "description": `Owner: "checkout", id "checkout-3"
No exporter shows it now. The alert stands until it is seen to be over.`})
	s.check()
}

func TestAnotherCoordinatorThatIsOfflineKeepsNoPage(t *testing.T) {
	s := newScenario(t, 85)
	s.alertnames, s.lateResults = "CoordinatorStuck", true
	a := s.exporter("a", "all")
	ended := transaction{id: "ended", statePartition: "7", age: growing(80), timeout: 60}
	unseen := transaction{id: "unseen", statePartition: "8", age: growing(80), timeout: 60}
	a.blocks(ended, span{0, 35})
	a.blocks(unseen, span{0, 35})
	a.restarts(span{40, 40})
	a.fails("transactions", span{45, forever})
	a.flag("coordinator_undecided", span{45, forever}, "state_partition", "8")
	s.fires("CoordinatorStuck", ended.labels(), span{0, 65})
	s.fires("CoordinatorStuck", unseen.labels(), span{0, forever})
	s.check()
}

func TestAReplicaThatOnlyRemembersATransactionKeepsNoPage(t *testing.T) {
	s := newScenario(t, 110)
	s.lateResults = true
	a, cutOff, x := s.exporter("a", "all"), s.exporter("b", "all"), crashed.transaction()
	x.age = growing(80)
	a.blocks(x, span{0, 60})
	cutOff.blocks(x, span{0, forever})
	cutOff.hide("transaction_coordinator_info", span{40, forever}, "transactional_id", x.id, "application", x.application, "state_partition", "7")
	cutOff.flag("coordinator_undecided", span{40, forever}, "state_partition", "7")
	s.fires("NearTimeout", x.labels(), span{0, 60})
	s.fires("CoordinatorStuck", x.labels(), span{0, 85})
	s.check()
}
