package alerts_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	hangSummary = "A hanging transaction blocks orders-0 on prod"
	ownerless   = `Owner: no transactional id known, producer 7, from offset 100
Held since: 1970-01-01 00:00:29 UTC
`
	hangAdvice = `Cause: no coordinator covers it. No timeout ends it.
Next: recheck it and end it, with the commands in KafkaTxnHanging.
Do not restart brokers or reset offsets: neither ends it.` + listAdvice
	noDeadline = "Cause: unknown, because something could not be seen.\nBroker aborts it at: not known."
	noCommand  = "The hang cannot be confirmed right now, so no command is offered."
)

var hang = hold{cause: "hanging", held: growing(1)}

func recheck(server string) string {
	return `Recheck, with Read on the topic and Describe on every transactional id (add --command-config after the server):
kafka-transactions.sh --bootstrap-server ` + server + ` find-hanging --topic=orders --partition 0 --max-transaction-timeout 0`
}

func recheckAndAbort(server string) string {
	return recheck(server) + `
Only if that lists start offset 100, abort, with Alter on the cluster (ClusterAction before Kafka 3.8). This discards the transaction's records:
kafka-transactions.sh --bootstrap-server ` + server + ` abort --topic=orders --partition 0 --start-offset 100`
}

func (e *exporter) broker(id, address string, up float64) {
	e.flag("broker_info", always, "broker", id, "address", address)
	e.show("broker_up", always, constant(up), "broker", id)
}

func TestAHangPagesAtOnceAndRetentionDoesNotEndIt(t *testing.T) {
	s := newScenario(t, 85)
	s.alertnames = "Hanging"
	a, creeping := s.exporter("a", "all"), hang
	creeping.offset = steps(100, 100, 120, 140)
	a.holds(creeping, span{0, 25})
	s.fires("Hanging", hang.labels(), span{0, 50})
	s.check()
}

func TestAHangKeepsItsOwnerWhenRetentionMovesItAfterARestart(t *testing.T) {
	s := newScenario(t, 100)
	s.lateResults = true
	a, owned := s.exporter("a", "all"), hold{cause: "hanging", id: "checkout-3", application: "checkout", held: growing(1)}
	a.holds(owned, span{0, 40})
	a.restarts(span{45, 45})
	a.holds(hold{cause: "hanging", held: growing(1), offset: steps(100, 100, 120)}, span{50, forever})
	s.fires("Hanging", owned.labels(), span{0, forever})
	s.fires("Late", owned.labels(), span{5, forever})
	s.check()
}

func TestNoHangWhileAnotherReplicaSeesItCovered(t *testing.T) {
	s := newScenario(t, 10)
	s.alertnames = "Hanging"
	s.exporter("a", "all").holds(hang, span{0, forever})
	s.exporter("b", "all").holds(hold{cause: "completing", held: growing(1), timeout: 900}, span{0, forever})
	s.check()
}

func TestAHangOutlastsAnIncompleteProofAndEndsAtOnceIfACoordinatorCoversIt(t *testing.T) {
	s := newScenario(t, 150)
	s.alertnames, s.lateResults = "Hanging|PartitionStalled", true
	a := s.exporter("a", "all")
	a.holds(hang, span{0, 10})
	a.holds(hold{cause: "unknown", held: growing(16)}, span{15, 70})
	a.holds(hold{held: growing(76)}, span{75, 85})
	a.holds(hold{cause: "unknown", held: growing(91)}, span{90, forever})
	s.fires("Hanging", hang.labels(), span{0, 70})
	s.fires("PartitionStalled", hang.labels(), span{75, forever})
	s.says(15, "Hanging", hang.labels(), map[string]string{"summary": hangSummary, "commands": noCommand,
		"description": ownerless + noDeadline + unknownAdvice})
	s.check()
}

func TestCopiedCommandsGetTheirArguments(t *testing.T) {
	for name, c := range map[string]struct{ address, shown, argument string }{
		"a name":          {"kafka-2:9092", "kafka-2:9092", "kafka-2:9092"},
		"IPv6":            {"[::1]:9092", "'[::1]:9092'", "[::1]:9092"},
		"IPv6 and a zone": {"[fe80::1%eth0]:9092", "'[fe80::1%eth0]:9092'", "[fe80::1%eth0]:9092"},
		"shell syntax":    {"$(echo x):9092", "HOST:PORT", "HOST:PORT"},
		"a quote":         {"[';echo x;']:9092", "HOST:PORT", "HOST:PORT"},
		"an option":       {"--help:9092", "HOST:PORT", "HOST:PORT"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, 0)
			a := s.exporter("a", "all")
			a.broker("1", "down:9092", 0)
			a.broker("2", c.address, 1)
			a.holds(hang, span{0, 0})
			s.fires("Hanging", hang.labels(), span{0, 0})
			page := s.says(0, "Hanging", hang.labels(), map[string]string{
				"summary": hangSummary, "description": ownerless + hangAdvice, "commands": recheckAndAbort(c.shown)})
			s.check()

			_, text := render(t, "firing", page)
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "kafka-transactions.sh"), []byte("#!/bin/sh\nprintf '<%s>' \"$@\"\n"), 0o700))
			// Unquoted, the first IPv6 address is a pattern that this file matches.
			require.NoError(t, os.WriteFile(filepath.Join(dir, "1:9092"), nil, 0o600))
			var calls []string
			for _, line := range regexp.MustCompile(`(?m)^kafka-transactions.*`).FindAllString(text, -1) {
				calls = append(calls, run(t, "sh", "-c", `cd "$0"; PATH=.; `+line, dir))
			}
			server := "<--bootstrap-server><" + c.argument + ">"
			assert.Equal(t, []string{
				server + "<find-hanging><--topic=orders><--partition><0><--max-transaction-timeout><0>",
				server + "<abort><--topic=orders><--partition><0><--start-offset><100>",
			}, calls)
		})
	}
}

func TestATopicThatKafkaWouldRefuseGetsNoCommand(t *testing.T) {
	s := newScenario(t, 0)
	odd := hang
	odd.topic = "$(echo x)"
	s.exporter("a", "all").holds(odd, span{0, 0})
	s.fires("Hanging", odd.labels(), span{0, 0})
	s.says(0, "Hanging", odd.labels(), map[string]string{
		"summary": "A hanging transaction blocks $(echo x)-0 on prod", "description": ownerless + hangAdvice, "commands": noCommand})
	s.check()
}

func TestAProbableHangGetsARecheckAndNoAbort(t *testing.T) {
	s := newScenario(t, 35)
	a, h := s.exporter("a", "all"), hold{cause: "unknown", held: growing(1)}
	a.broker("1", "[::1]:9092", 1)
	a.holds(h, span{0, forever})
	a.flag("partition_probably_hanging", span{35, forever}, h.place()...)
	s.fires("Late", h.labels(), span{5, forever})
	s.fires("PartitionStalled", h.labels(), span{30, forever})
	s.says(30, "PartitionStalled", h.labels(), map[string]string{"summary": stalledSummary,
		"description": ownerless + noDeadline + unknownAdvice})
	s.says(35, "PartitionStalled", h.labels(), map[string]string{"summary": stalledSummary, "commands": recheck("'[::1]:9092'"),
		"description": ownerless + `Cause: probably hanging. It has outlasted transaction.max.timeout.ms, but its id may only be hidden from the exporter.
Next: recheck it as a principal that sees every id, with the command in KafkaTxnPartitionStalled.
Do not abort it on this alone: it may be a commit that is stuck.` + listAdvice})
	s.check()
}
