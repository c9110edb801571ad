package alerts_test

import "testing"

// job is an application whose transactions follow one another on orders-0.
type job struct {
	hold
	// writes means that each transaction writes throughout, and not only as it begins.
	writes bool
	// learned is what the exporter knows of it.
	learned usual
}

var (
	flink = hold{id: "clicks-0-7", application: "clicks", client: "flink", timeout: 900}
	plain = hold{id: "checkout-3", application: "checkout", timeout: 60}
)

// commits shows transactions of these lengths from a second on, and learns from each. It returns the second after the last.
func (e *exporter) commits(j *job, from int, lengths ...int) int {
	for _, length := range lengths {
		when := span{from, from + length - e.step}
		h := e.opens(j, when, forever)
		last := when.to - when.from
		j.learned = usual{max(j.learned.duration, h.held(last)), max(j.learned.pause, h.pause(last)), j.learned.transactions + 1}
		from += length
		e.knows(h, j.learned, span{from, forever})
	}
	return from
}

// opens shows one transaction. Its producer dies at some second.
func (e *exporter) opens(j *job, when span, dies int) hold {
	h := j.hold
	h.offset, h.held = constant(float64(100+when.from)), growing(1)
	h.pause = growing(0)
	if j.writes {
		h.pause = func(elapsed int) float64 { return float64(max(when.from+elapsed-dies, 0)) }
	}
	e.holds(h, when)
	e.lists(h.transaction(), when)
	return h
}

func TestADeadFlinkJobWithShortCheckpointsWarnsLongBeforeItsTimeout(t *testing.T) {
	s := newScenario(t, 125)
	s.lateResults = true
	a, j := s.exporter("a", "all"), &job{hold: flink, writes: true, learned: usual{10, 0, 27}}
	dies := a.commits(j, 0, 10, 10, 10)
	a.opens(j, span{dies, forever}, dies)
	s.fires("Late", flink.labels(), span{dies + 20, forever})
	s.fires("PartitionStalled", flink.labels(), span{dies + 90, forever})
	s.check()
}

func TestAnotherJobsLongTransactionsDoNotHideADeath(t *testing.T) {
	for name, dead := range map[string]hold{"with an id": crashed, "with no id": {cause: "unknown", held: growing(1)}} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 200)
			a := s.exporter("a", "all")
			next := a.commits(&job{hold: flink}, 0, 55, 55, 55)
			a.knows(hold{}, usual{51, 50, 3}, span{0, next - 5})
			a.holds(dead, span{next, forever})
			s.fires("Late", dead.labels(), span{next + 5, forever})
			s.fires("PartitionStalled", dead.labels(), span{next + 30, forever})
			s.check()
		})
	}
}

func TestADeathBehindAnotherTransactionWarnsOnceAndNamesItsOwner(t *testing.T) {
	s := newScenario(t, 40)
	s.alertnames, s.lateResults = "Late", true
	a, neighbour := s.exporter("a", "all"), flink
	neighbour.offset, neighbour.held, neighbour.pause = constant(50), growing(20), constant(0)
	a.holds(neighbour, span{0, 15})
	a.lists(crashed.transaction(), span{0, forever})
	a.show(behindPause, span{5, 15}, growing(5), "transactional_id", crashed.id, "application", crashed.application)
	blocking := crashed
	blocking.held = growing(21)
	a.holds(blocking, span{20, forever})
	s.fires("Late", crashed.labels(), span{5, forever})
	s.says(5, "Late", crashed.labels(), map[string]string{"summary": lateSummary, "description": `Owner: "checkout", id "checkout-3"
Its producer has been silent since 1970-01-01 00:00:30 UTC.
Broker aborts it at: 1970-01-01 00:01:29 UTC.
It is behind another transaction, and will stop consumers when that one ends.
Next: check that the application is running.` + listAdvice})
	s.check()
}

func TestAWarningBehindAHangEndsWithItsOwnTransaction(t *testing.T) {
	s := newScenario(t, 60)
	s.alertnames = "Late"
	a := s.exporter("a", "all")
	a.holds(hang, span{0, forever})
	a.lists(crashed.transaction(), span{0, 15})
	a.show(behindPause, span{5, 15}, growing(5), "transactional_id", crashed.id, "application", crashed.application)
	s.fires("Late", hang.labels(), span{5, forever})
	s.fires("Late", crashed.labels(), span{5, 40})
	s.check()
}

const behindPause = "transaction_behind_pause_seconds"

func TestWhatIsLateBehindAnotherTransaction(t *testing.T) {
	s := newScenario(t, 0)
	s.alertnames = "Late"
	a := s.exporter("a", "all")
	for name, c := range map[string]struct {
		age, pause, timeout, usualPause float64
		holdsAnother, late              bool
	}{
		"under five seconds":     {age: 4.999, pause: 4, timeout: 60},
		"at five seconds":        {age: 5, pause: 4, timeout: 60, late: true},
		"short of a tenth":       {age: 100, pause: 84.999, timeout: 900},
		"at a tenth":             {age: 100, pause: 85, timeout: 900, late: true},
		"at the usual's limit":   {age: 25, pause: 20, timeout: 60, usualPause: 10},
		"beyond the usual":       {age: 25, pause: 20.001, timeout: 60, usualPause: 10, late: true},
		"late elsewhere already": {age: 25, pause: 20, timeout: 60, holdsAnother: true},
	} {
		h := hold{topic: name, id: name, application: name, held: constant(c.age), timeout: c.timeout}
		a.knows(h, usual{100, c.usualPause, 1}, always)
		a.lists(h.transaction(), span{0, 0})
		a.show(behindPause, span{0, 0}, constant(c.pause), "transactional_id", name, "application", name)
		if c.holdsAnother {
			h.partition = "1"
			a.holds(h, span{0, 0})
		}
		if c.late || c.holdsAnother {
			s.fires("Late", h.labels(), span{0, 0})
		}
	}
	s.check()
}

// The exporter learns nothing from holds that outlast every timeout, and neither may the rules.
func TestTheFourthUnexplainedHoldPagesAsTheFirstDid(t *testing.T) {
	s := newScenario(t, 3*1800)
	s.step, s.alertnames = 60, "PartitionStalled"
	a := s.exporter("a", "all")
	for n := range 4 {
		a.holds(hold{cause: "unknown", offset: constant(float64(100 + n)), held: growing(31)}, span{n * 1800, n*1800 + 1740})
	}
	s.fires("PartitionStalled", hold{}.labels(), span{0, forever})
	s.check()
}

func TestAJobThatWritesForMostOfItsTimeoutWarnsOnceAndItsDeathIsSeen(t *testing.T) {
	s := newScenario(t, 235)
	a, j := s.exporter("a", "all"), &job{hold: plain, writes: true}
	last := a.commits(j, 0, 40, 40, 40, 40, 40)
	a.opens(j, span{last, forever}, last+15)
	s.fires("NearTimeout", plain.transaction().labels(), span{30, 35})
	s.fires("Late", plain.labels(), span{last + 20, forever})
	s.fires("PartitionStalled", plain.labels(), span{last + 30, forever})
	s.check()
}

func TestTheFirstDeployOfFlinkWithLongCheckpointsIsQuiet(t *testing.T) {
	s := newScenario(t, 360)
	s.exporter("a", "all").commits(&job{hold: flink, writes: true}, 0, 120, 120, 120)
	s.check()
}

func TestASparseFlinkJobWarnsOnlyForItsFirstLongSilence(t *testing.T) {
	s := newScenario(t, 500)
	s.exporter("a", "all").commits(&job{hold: flink}, 0, 20, 120, 40, 120, 80, 120)
	s.fires("Late", flink.labels(), span{105, 160})
	s.check()
}

func TestAnOccasionalLongTransactionWarnsOnlyTheFirstTime(t *testing.T) {
	s := newScenario(t, 240)
	a, j := s.exporter("a", "all"), &job{hold: plain}
	j.timeout = 300
	for from := 0; from < s.end; {
		from = a.commits(j, from, 5, 5, 5, 5, 5, 5, 5, 5, 40)
	}
	s.fires("Late", plain.labels(), span{50, 100})
	s.check()
}

func TestAHoldThatIsNoLongerLateDoesNotPage(t *testing.T) {
	s := newScenario(t, 40)
	s.alertnames = "Late|PartitionStalled"
	h := crashed
	h.pause = steps(0, 5, 0)
	s.exporter("a", "all").holds(h, span{0, forever})
	s.fires("Late", h.labels(), span{5, forever})
	s.check()
}

func TestWhatIsUsualOutlastsARestart(t *testing.T) {
	for name, h := range map[string]hold{"by application": plain, "by partition": {cause: "unknown"}} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 505)
			s.alertnames, s.lateResults = "Late", true
			a := s.exporter("a", "all")
			a.knows(h, usual{20, 20, 30}, span{0, 10})
			a.restarts(span{15, 20})
			a.knows(h, usual{1, 0, 1}, span{25, forever})
			h.held = steps(20, 25, 30, 35, 35.001)
			a.holds(h, span{480, forever})
			s.fires("Late", h.labels(), span{500, forever})
			s.check()
		})
	}
}

func TestWhatIsUsualFades(t *testing.T) {
	for name, c := range map[string]struct {
		restarts bool
		step, at int
	}{"within a run": {false, 60, 600}, "two days after a run": {true, 240, 48*3600 + 720}} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, c.at)
			s.step, s.alertnames = c.step, "Late"
			a := s.exporter("a", "all")
			early, late := plain, plain
			early.held, early.timeout, late.partition, late.held, late.timeout = constant(1000), 3000, "1", constant(1000), 3000
			a.knows(plain, usual{1000, 1000, 30}, span{s.start(), 0})
			if c.restarts {
				a.restarts(span{c.step, c.step})
				a.holds(early, span{48*3600 - c.step, 48*3600 - c.step})
			} else {
				a.holds(early, span{0, 0})
			}
			a.knows(plain, usual{1, 0, 30}, span{2 * c.step, forever})
			a.holds(late, span{c.at, c.at})
			s.fires("Late", late.labels(), span{c.at, c.at})
			s.check()
		})
	}
}
