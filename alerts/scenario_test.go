package alerts_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// forever is the end of a span that outlasts its scenario.
const forever = math.MaxInt

// span is from one second of a scenario to another, both included.
type span struct{ from, to int }

func (s span) has(second int) bool { return s.from <= second && second <= s.to }

var always = span{math.MinInt, forever}

// scenario is what exporters show over time, and the alerts that must follow. check gives it to promtool.
type scenario struct {
	t *testing.T
	// step is the scrape and evaluation interval, and end the last second.
	step, end int
	// settings are the rules that a user has added to thresholds.rules.yml.
	settings string
	// alertnames is a regex for the alerts that the scenario is about.
	alertnames string
	// lateResults also runs the scenario with every recorded result one step late.
	lateResults bool

	exporters []*exporter
	spells    []spell
	texts     []text
}

func newScenario(t *testing.T, end int) *scenario {
	t.Parallel()
	return &scenario{t: t, step: 5, end: end, alertnames: ".+"}
}

// start leaves time before second 0 for the recording rules to settle.
func (s *scenario) start() int { return -6 * s.step }

// labels are names and values in turn. An empty value is no label, and a later value replaces an earlier one.
type labels []string

func (l labels) with(more ...string) labels { return slices.Concat(l, more) }

func (l labels) asMap() map[string]string {
	m := map[string]string{}
	for pair := range slices.Chunk(l, 2) {
		m[pair[0]] = pair[1]
	}
	maps.DeleteFunc(m, func(_, value string) bool { return value == "" })
	return m
}

func (l labels) String() string {
	var pairs []string
	for name, value := range l.asMap() {
		pairs = append(pairs, name+"="+strconv.Quote(value))
	}
	slices.Sort(pairs)
	return "{" + strings.Join(pairs, ",") + "}"
}

// value gives a sample from the seconds since its span began.
type value func(elapsed int) float64

func constant(v float64) value { return func(int) float64 { return v } }
func growing(v float64) value  { return func(elapsed int) float64 { return v + float64(elapsed) } }

// steps gives one value for each 5 s scrape, and then repeats the last.
func steps(values ...float64) value {
	return func(elapsed int) float64 { return values[min(elapsed/5, len(values)-1)] }
}

// exporter is one scrape target. It is healthy until told otherwise.
type exporter struct {
	*scenario
	target  labels
	samples map[string]map[int]float64
	// down is when scrapes fail, and absent when Prometheus has no such target.
	down, absent []span
	// lingers are series that end with no stale marker, as when Prometheus itself was down.
	lingers []string
	// started names the process that runs last.
	started string
}

// exporter adds a target of the cluster prod, unless the labels say otherwise.
func (s *scenario) exporter(instance, scope string, target ...string) *exporter {
	e := &exporter{scenario: s, target: labels{"job", "txn", "cluster", "prod", "instance", instance}.with(target...), samples: map[string]map[int]float64{}, started: "first"}
	s.exporters = append(s.exporters, e)
	e.flag("up", always)
	e.flag("scope_info", always, "scope", scope)
	e.show("scrape_interval_seconds", always, constant(float64(s.step)))
	e.flag("start_info", always, "started", e.started)
	e.show("watching_seconds", always, growing(3600))
	e.show("unreadable_partitions", always, constant(0))
	for _, collector := range []string{"offsets", "transactions", "groups"} {
		e.flag("collector_success", always, "collector", collector)
	}
	return e
}

func (e *exporter) series(metric string, more ...string) string {
	return "kafka_txn_" + metric + e.target.with(more...).String()
}

// show sets a series during a span, in place of what it was.
func (e *exporter) show(metric string, when span, v value, more ...string) {
	series := e.series(metric, more...)
	if e.samples[series] == nil {
		e.samples[series] = map[int]float64{}
	}
	from := max(when.from, e.start())
	for second := from; second <= min(when.to, e.end); second += e.step {
		e.samples[series][second] = v(second - from)
	}
}

func (e *exporter) flag(metric string, when span, more ...string) {
	e.show(metric, when, constant(1), more...)
}

func (e *exporter) hide(metric string, when span, more ...string) {
	maps.DeleteFunc(e.samples[e.series(metric, more...)], func(second int, _ float64) bool { return when.has(second) })
}

// leftBehind is a record that Prometheus wrote just before it was restarted.
func (e *exporter) leftBehind(record string, more ...string) {
	series := "kafka_txn:" + record + e.target.with(more...).String()
	e.samples[series], e.lingers = map[int]float64{e.start(): 1}, append(e.lingers, series)
}

func (e *exporter) fails(collector string, when span) {
	e.show("collector_success", when, constant(0), "collector", collector)
}

func (e *exporter) lacks(collector, reason string) {
	e.fails(collector, always)
	e.flag("collector_unavailable", always, "collector", collector, "reason", reason)
}

// restarts makes the scrapes of a span fail, and the next come from a new process.
func (e *exporter) restarts(when span) {
	e.down = append(e.down, when)
	after := span{when.to + e.step, forever}
	e.show("watching_seconds", after, growing(0))
	e.hide("start_info", after, "started", e.started)
	e.started = strconv.Itoa(after.from)
	e.flag("start_info", after, "started", e.started)
}

// losesKafka leaves the exporter scraped.
func (e *exporter) losesKafka(when span) {
	e.show("up", when, constant(0))
	for _, collector := range []string{"offsets", "transactions", "groups"} {
		e.fails(collector, when)
	}
}

// hold is a notable hold. Its zero values stand for orders-0, held at offset 100 by an ongoing transaction with no known id.
type hold struct {
	topic, partition, cause string
	id, application         string
	offset, held            value
	// verified is held, unless it is set.
	verified value
	// pause is held, unless it is set. While it is 0, the producer is writing.
	pause   value
	timeout float64
	client  string
	// othersWrite means that some other transaction of its application is not silent.
	othersWrite     bool
	producersUnread bool
}

// usual is what an exporter has learned.
type usual struct{ duration, pause, transactions float64 }

// knows shows the usual of a hold's application or, with none, of its partition.
func (e *exporter) knows(h hold, u usual, when span) {
	duration, prefix, subject := "duration_seconds", "application_usual_", labels{"application", h.application}
	if h.application == "" {
		duration, prefix, subject = "gap_duration_seconds", "partition_usual_", h.place()
	}
	for name, v := range map[string]float64{duration: u.duration, "pause_seconds": u.pause, "transactions": u.transactions} {
		e.show(prefix+name, when, constant(v), subject...)
	}
}

var crashed = hold{id: "checkout-3", application: "checkout", held: growing(1), timeout: 60}

func (h hold) place() labels {
	return labels{"topic", cmp.Or(h.topic, "orders"), "partition", cmp.Or(h.partition, "0")}
}

// labels are those of the hold's alerts.
func (h hold) labels() labels { return h.place().with("application", h.application) }

func (e *exporter) holds(h hold, when span) {
	if h.offset == nil {
		h.offset = constant(100)
	}
	if h.verified == nil {
		h.verified = h.held
	}
	if h.pause == nil {
		h.pause = h.verified
	}
	from := max(when.from, e.start())
	for second := from; second <= min(when.to, e.end); second += e.step {
		if pause, now := h.pause(second-from), (span{second, second}); pause > 0 {
			e.show("partition_blocker_pause_seconds", now, constant(pause), h.labels()...)
			if !h.othersWrite {
				e.flag("partition_blocker_application_silent", now, h.labels()...)
			}
		}
	}
	if h.client != "" {
		e.flag("partition_blocker_client_info", when, h.place().with("client", h.client)...)
	}
	e.show("partition_last_stable_offset", when, h.offset, h.place()...)
	e.show("partition_gap_duration_seconds", when, h.held, h.place()...)
	e.show("partition_blocker_held_seconds", when, h.verified, h.labels()...)
	blocker := h.labels().with("cause", cmp.Or(h.cause, "ongoing"), "transactional_id", h.id)
	if !h.producersUnread {
		blocker = blocker.with("producer_id", "7", "start_offset", fmt.Sprint(h.offset(0)))
	}
	e.flag("partition_blocker_info", when, blocker...)
	e.flag("application_held_partitions", when, h.labels().with("partition", "")...)
	if h.timeout > 0 {
		e.show("partition_blocker_timeout_seconds", when, constant(h.timeout), h.place()...)
		e.show("partition_blocker_deadline_timestamp_seconds", when, e.deadline(when, h.held, h.timeout), h.place()...)
	}
}

// deadline is in promtool's time, where second 0 of a scenario with 5 s steps is 00:00:30.
func (s *scenario) deadline(when span, age value, timeout float64) value {
	return constant(math.Round(float64(when.from-s.start()) - age(0) + timeout))
}

// transaction is a notable transaction. Its zero values stand for an Ongoing one, with its coordinator on state partition 7.
type transaction struct {
	id, application, state, statePartition, client string
	place                                          labels
	age, verified, idle, completing                value
	timeout                                        float64
}

func (h hold) transaction() transaction {
	return transaction{id: h.id, application: h.application, place: h.place(), age: h.held, verified: h.verified, idle: h.pause, timeout: h.timeout, client: h.client}
}

// labels are those of the transaction's alerts.
func (x transaction) labels() labels {
	return x.place.with("transactional_id", x.id, "application", x.application)
}

func (e *exporter) lists(x transaction, when span) {
	if x.verified == nil {
		x.verified = x.age
	}
	owner := labels{"transactional_id", x.id, "application", x.application}
	e.flag("transaction_info", when, x.labels().with("state", cmp.Or(x.state, "Ongoing"))...)
	e.flag("transaction_coordinator_info", when, owner.with("state_partition", cmp.Or(x.statePartition, "7"))...)
	if x.client != "" {
		e.flag("transaction_client_info", when, owner.with("client", x.client)...)
	}
	for metric, v := range map[string]value{
		"age_seconds": x.age, "verified_age_seconds": x.verified, "idle_seconds": x.idle, "completing_seconds": x.completing,
		"timeout_seconds": constant(x.timeout), "deadline_timestamp_seconds": e.deadline(when, x.age, x.timeout),
	} {
		if v != nil {
			e.show("transaction_"+metric, when, v, owner...)
		}
	}
}

// input gives the exporter's series in promtool's notation.
func (e *exporter) input() []map[string]string {
	during := func(spans []span, second int) bool {
		return slices.ContainsFunc(spans, func(s span) bool { return s.has(second) })
	}
	var input []map[string]string
	add := func(series string, at func(second int) (float64, bool)) {
		var values []string
		missing := "_"
		for second := e.start(); second <= e.end; second += e.step {
			if v, present := at(second); !present || during(e.absent, second) {
				values, missing = append(values, missing), "_"
			} else if values = append(values, strconv.FormatFloat(v, 'f', -1, 64)); !slices.Contains(e.lingers, series) {
				missing = "stale"
			}
		}
		input = append(input, map[string]string{"series": series, "values": strings.Join(values, " ")})
	}
	add("up"+e.target.String(), func(second int) (float64, bool) {
		if during(e.down, second) {
			return 0, true
		}
		return 1, true
	})
	for series, samples := range e.samples {
		add(series, func(second int) (float64, bool) {
			v, present := samples[second]
			return v, present && !during(e.down, second)
		})
	}
	return input
}
