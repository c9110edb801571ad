package alerts_test

import "testing"

// stalledUntil stages a crashed producer that the exporters see from second 0 to 50.
// It expects a warning and a page whose last cause is seen at the given second.
func (s *scenario) stalledUntil(second int, h hold, exporters ...*exporter) {
	s.lateResults = true
	for _, e := range exporters {
		e.holds(h, span{0, 50})
	}
	last := min(second, s.end) + 25
	s.fires("Late", h.labels(), span{5, last})
	s.fires("PartitionStalled", h.labels(), span{30, last})
}

func TestAPageStandsWhileTheExporterIsDown(t *testing.T) {
	s := newScenario(t, 150)
	a := s.exporter("a", "all")
	a.restarts(span{55, 100})
	s.stalledUntil(100, crashed, a)
	s.says(90, "PartitionStalled", crashed.labels(), map[string]string{"summary": stalledSummary, "description": `Owner: "checkout"
No exporter shows this hold now. The alert stands until it is seen to be over.`})
	s.check()
}

func TestAPageStandsWhileKafkaIsDownAndTheExporterRestartsWithNoClusterId(t *testing.T) {
	s := newScenario(t, 160)
	a := s.exporter("a", "id all")
	a.losesKafka(span{55, 110})
	a.hide("scope_info", span{70, 110}, "scope", "id all")
	a.flag("scope_info", span{70, 110}, "scope", " all")
	s.stalledUntil(110, crashed, a)
	s.check()
}

func TestOfflinePartitionsKeepOnlyTheirOwnPages(t *testing.T) {
	s := newScenario(t, 100)
	a, recovered, unreadable := s.exporter("a", "all"), crashed, crashed
	recovered.partition = "1"
	s.stalledUntil(50, recovered, a)
	s.stalledUntil(forever, crashed, a)

	unreadable.cause, unreadable.held, unreadable.verified = "unknown", growing(56), constant(51)
	a.holds(unreadable, span{55, forever})
	a.hide("partition_last_stable_offset", span{55, forever}, crashed.place()...)
	a.flag("partition_undecided", span{55, forever}, crashed.place()...)
	a.show("unreadable_partitions", span{55, forever}, constant(210))
	a.fails("offsets", span{55, forever})
	s.says(90, "PartitionStalled", crashed.labels(), map[string]string{"summary": stalledSummary, "held_partitions": "1",
		"description": `Owner: "checkout", id "checkout-3", producer 7, from offset 100
It holds 1 partition.
Held since: 1970-01-01 00:00:29 UTC
Cause: unknown, because something could not be seen.
Broker aborts it at: 1970-01-01 00:01:29 UTC.` + unknownAdvice})
	s.check()
}

// The new process counts from zero, and does not know the owner.
func TestAPageKeepsItsOwnerOverARestart(t *testing.T) {
	for _, instance := range []string{"a", "renamed"} {
		t.Run(instance, func(t *testing.T) {
			s := newScenario(t, 175)
			a := s.exporter("a", "all")
			s.stalledUntil(125, crashed, a)
			if instance != "a" {
				a.absent = []span{{55, forever}}
				a = s.exporter(instance, "all")
				a.absent = []span{{s.start(), 65}}
			}
			a.restarts(span{55, 65})
			a.flag("partition_undecided", span{70, 75}, crashed.place()...)
			a.holds(hold{cause: "unknown", held: growing(0)}, span{80, 125})
			s.check()
		})
	}
}

func TestAPageStandsWhenTheFiltersChange(t *testing.T) {
	s := newScenario(t, 100)
	a := s.exporter("a", "old")
	a.hide("scope_info", span{55, forever}, "scope", "old")
	a.flag("scope_info", span{55, forever}, "scope", "new")
	s.stalledUntil(forever, crashed, a)
	s.check()
}

func TestAScopeThatChangedWhilePrometheusWasDownBreaksNoJoin(t *testing.T) {
	s := newScenario(t, 100)
	a := s.exporter("a", "new")
	a.hide("scope_info", span{s.start(), -20}, "scope", "new")
	a.flag("scope_info", span{s.start(), -20}, "scope", "old")
	a.lingers = []string{a.series("scope_info", "scope", "old")}
	a.leftBehind("target", "scope", "old")
	s.stalledUntil(50, crashed, a)
	s.check()
}

// The first release's records had one more label.
func TestRecordsFromBeforeAnUpgradeBreakNoJoin(t *testing.T) {
	s := newScenario(t, 100)
	a := s.exporter("a", "all")
	a.leftBehind("usual_seconds", crashed.place()...)
	a.leftBehind("target", "scope", "all", "kafka_id", "id")
	s.stalledUntil(50, crashed, a)
	s.check()
}

func TestReplicasGiveOneAlertAndOneMayGoDownForGood(t *testing.T) {
	s := newScenario(t, 180)
	a, b := s.exporter("a", "all"), s.exporter("b", "all")
	a.down = []span{{40, forever}}
	s.stalledUntil(50, crashed, a, b)
	s.check()
}

func TestEitherReplicaCanPage(t *testing.T) {
	for _, seeing := range []string{"a", "b"} {
		t.Run(seeing, func(t *testing.T) {
			s := newScenario(t, 100)
			replicas := map[string]*exporter{"a": s.exporter("a", "all"), "b": s.exporter("b", "all")}
			replicas["a"].broker("1", "kafka:9092", 1) // This makes it the lead.
			s.stalledUntil(50, crashed, replicas[seeing])
			s.check()
		})
	}
}

func TestAPageStandsOnlyWhileEveryReplicaThatIsUpIsUndecided(t *testing.T) {
	s := newScenario(t, 140)
	a, b, cutOff := s.exporter("a", "all"), s.exporter("b", "all"), s.exporter("c", "all")
	cutOff.losesKafka(always)
	a.flag("partition_undecided", span{55, forever}, crashed.place()...)
	b.flag("partition_undecided", span{55, 90}, crashed.place()...)
	s.stalledUntil(90, crashed, a, b)
	s.check()
}

func TestAReplicaThatKnowsTheOwnerIsBelieved(t *testing.T) {
	unknown := hold{cause: "unknown", held: growing(2)}
	t.Run("dead", func(t *testing.T) {
		s := newScenario(t, 100)
		s.exporter("a", "all").holds(unknown, span{0, 50})
		s.stalledUntil(50, crashed, s.exporter("b", "all"))
		s.check()
	})
	t.Run("healthy", func(t *testing.T) {
		s := newScenario(t, 50)
		flink := crashed
		flink.timeout = 900
		unread := unknown
		unread.producersUnread = true
		s.exporter("a", "all").holds(unread, span{0, 50})
		s.exporter("b", "all").holds(flink, span{0, 50})
		s.check()
	})
}

func TestAShardThatIsDownKeepsItsPagesWhileAnotherRecovers(t *testing.T) {
	s := newScenario(t, 200)
	a, b, other := s.exporter("a", "orders"), s.exporter("b", "the rest"), crashed
	a.down, other.topic = []span{{55, forever}}, "other"
	s.stalledUntil(forever, crashed, a)
	s.stalledUntil(50, other, b)
	s.fires("ExporterBlind", nil, span{175, forever})
	s.check()
}

func TestClustersAreJudgedApart(t *testing.T) {
	for _, label := range []string{"cluster", "job"} {
		t.Run(label, func(t *testing.T) {
			s := newScenario(t, 100)
			s.stalledUntil(50, crashed, s.exporter("a", "all"))
			s.exporter("a", "all", label, "other").holds(crashed, span{0, forever})
			s.fires("Late", crashed.labels().with(label, "other"), span{5, forever})
			s.fires("PartitionStalled", crashed.labels().with(label, "other"), span{30, forever})
			s.check()
		})
	}
}

func TestACommandNamesTheRightOneOfTwoClustersWithTheSameLabels(t *testing.T) {
	s := newScenario(t, 40)
	healthy, hung := s.exporter("a", "x"), s.exporter("b", "y")
	healthy.broker("1", "healthy:9092", 1)
	hung.broker("1", "hung:9092", 1)
	healthy.holds(hold{cause: "unknown", offset: growing(900), held: constant(20), timeout: 900}, span{0, forever})
	hung.holds(hang, span{0, forever})
	s.fires("Hanging", hang.labels(), span{0, forever})
	s.fires("Late", hang.labels(), span{5, forever})
	s.says(5, "Hanging", hang.labels(), map[string]string{
		"summary": hangSummary, "description": ownerless + hangAdvice, "commands": recheckAndAbort("hung:9092")})
	s.check()
}

func TestAPageDescribesItsOwnHold(t *testing.T) {
	s := newScenario(t, 5)
	stuck := hold{cause: "unknown", held: growing(1)}
	s.exporter("a", "x").holds(hold{id: "clicks-1-7", application: "clicks", offset: constant(50), held: growing(20), timeout: 900}, span{0, forever})
	s.exporter("b", "y").holds(stuck, span{0, forever})
	s.fires("Late", stuck.labels(), span{5, forever})
	s.says(5, "Late", stuck.labels(), map[string]string{"summary": lateSummary, "description": ownerless + noDeadline + unknownAdvice})
	s.check()
}

func TestForgetting(t *testing.T) {
	const step, hour = 280, 3600
	// lastStep is the last evaluation within a time of second 0, and one more for keep_firing_for.
	lastStep := func(seconds int) int { return seconds/step*step + step }
	for name, c := range map[string]struct {
		end, last int
		stage     func(s *scenario, a *exporter, after span)
	}{
		"an hour after the filters change": {2 * hour, lastStep(hour), func(_ *scenario, a *exporter, after span) {
			a.hide("scope_info", after, "scope", "old")
			a.flag("scope_info", after, "scope", "new")
		}},
		"an hour after a shard is removed": {2 * hour, lastStep(hour), func(s *scenario, a *exporter, after span) {
			a.absent = []span{after}
			s.exporter("b", "the rest")
		}},
		"not while its target is down": {2 * hour, forever, func(s *scenario, a *exporter, after span) {
			a.down = []span{after}
			s.exporter("b", "the rest")
		}},
		"not within hours while a shard has restarted and cannot reach Kafka": {2 * hour, forever, func(s *scenario, a *exporter, after span) {
			a.losesKafka(after)
			a.hide("scope_info", after, "scope", "old")
			a.flag("scope_info", after, "scope", " old")
			s.exporter("b", "the rest")
		}},
		"not within hours while its replacement does not answer": {2 * hour, forever, func(s *scenario, a *exporter, after span) {
			a.absent = []span{after}
			s.exporter("new", "old").down = []span{always}
			s.exporter("b", "the rest")
		}},
		"a day after the last target is removed": {25 * hour, lastStep(24 * hour), func(_ *scenario, a *exporter, after span) {
			a.absent = []span{after}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, lastStep(c.end))
			s.step, s.alertnames = step, "Late"
			a := s.exporter("a", "old")
			a.holds(hold{held: constant(1000)}, span{0, 0})
			c.stage(s, a, span{step, forever})
			s.fires("Late", hang.labels(), span{0, c.last})
			s.check()
		})
	}
}
