package alerts_test

import "testing"

func blindText(cluster, faults string) map[string]string {
	return map[string]string{"summary": "The transaction exporter cannot see " + cluster, "description": faults + `
A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
Do not take silence from the other alerts as health.`}
}

func TestBlind(t *testing.T) {
	for name, c := range map[string]struct {
		stage  func(a *exporter)
		faults string
	}{
		"down":    {func(a *exporter) { a.down = []span{{0, forever}} }, "a: down or not scraped."},
		"removed": {func(a *exporter) { a.absent = []span{{0, forever}} }, "Every exporter: down or not scraped."},
		"a collector fails, with a moment of sight": {func(a *exporter) {
			a.fails("offsets", span{0, 35})
			a.fails("offsets", span{45, forever})
		}, "a: the offsets collector fails."},
		"it keeps restarting": {
			func(a *exporter) { a.show("watching_seconds", span{0, forever}, constant(3)) }, "a: has just started, and may keep restarting."},
		"a shard's replacement never answers": {func(a *exporter) {
			a.absent = []span{{0, forever}}
			a.exporter("new", "all").down = []span{always}
			a.exporter("b", "the rest")
		}, "new: down or not scraped."},
		"each replica has a fault": {func(a *exporter) {
			a.down = []span{{0, forever}}
			a.exporter("b", "all").fails("groups", always)
		}, "a: down or not scraped.\nb: the groups collector fails."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 120)
			c.stage(s.exporter("a", "all"))
			s.fires("ExporterBlind", nil, span{120, forever})
			s.says(120, "ExporterBlind", nil, blindText("prod", c.faults))
			s.check()
		})
	}
}

func TestBlindEndsWhenSightReturns(t *testing.T) {
	s := newScenario(t, 192)
	s.step = 6 // No sample then lies on the edge of a range, where releases of Prometheus differ.
	s.exporter("a", "all").restarts(span{0, 120})
	s.fires("ExporterBlind", nil, span{120, 168})
	s.check()
}

func TestAnExporterThatRestartsEveryMinuteIsBlind(t *testing.T) {
	s := newScenario(t, 480)
	s.step = 6
	a := s.exporter("a", "all")
	for second := 0; second <= 300; second += 60 {
		a.restarts(span{second, second})
	}
	s.fires("ExporterBlind", nil, span{240, 408})
	s.check()
}

func TestAClusterThatTheExporterDoesNotKnowIsBlind(t *testing.T) {
	s := newScenario(t, 90)
	s.exporter("a", "all")
	s.exporter("a", "all", "cluster", "typo").down = []span{always}
	typo := labels{"cluster", "typo"}
	s.fires("ExporterBlind", typo, span{s.start() + 120, forever})
	s.says(90, "ExporterBlind", typo, blindText("typo", "a: down or not scraped."))
	s.check()
}

func TestThereNeverWasAnExporter(t *testing.T) {
	s := newScenario(t, 90)
	nowhere := labels{"job", "", "cluster", ""}
	s.fires("ExporterBlind", nowhere, span{s.start() + 120, forever})
	s.says(90, "ExporterBlind", nowhere, blindText("any cluster", "Every exporter: down or not scraped."))
	s.check()
}

func TestAnOldKafkaOrAnOptionalACLIsNoAlarmButANeededACLIs(t *testing.T) {
	s := newScenario(t, 90)
	old, describeOnly := s.exporter("a", "all", "cluster", "old"), s.exporter("a", "all", "cluster", "describe-only")
	old.lacks("transactions", "unsupported")
	for _, collector := range []string{"producers", "hang_proof", "settings"} {
		describeOnly.lacks(collector, "denied")
	}
	s.exporter("a", "all").lacks("transactions", "denied")
	s.fires("ExporterBlind", nil, span{s.start() + 120, forever})
	s.check()
}

func TestASoundReplicaIsEnough(t *testing.T) {
	s := newScenario(t, 130)
	s.exporter("a", "all").show("watching_seconds", always, constant(3))
	s.exporter("b", "all").losesKafka(always)
	s.exporter("c", "all")
	s.check()
}
