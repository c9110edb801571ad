//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

const maxTimeout = 12 * time.Second

// TestExternalPolicy runs under an authorizer whose rules are not Kafka's ACLs.
func TestExternalPolicy(t *testing.T) {
	opts, policy := kafkatest.WithPolicy(t, "exporter", "outsider")
	opts.Properties["transaction.max.timeout.ms"] = text(maxTimeout.Milliseconds())
	// A live transaction stays open, however slow the test is.
	opts.Properties["transaction.abort.timed.out.transaction.cleanup.interval.ms"] = "600000"
	cluster := kafkatest.Start(t, opts)
	cluster.CreateStateLog()
	together(t, cluster, map[string]func(scene){
		"a deny that is not listed": func(s scene) {
			policy.Deny(s, "exporter", kmsg.ACLResourceTypeTransactionalId, s.id("secret"))
			_, pages := s.liveButHidden("exporter", maxTimeout)
			requireGrounds(s, pages[0], disowned)
		},
		"a hidden state log": func(s scene) {
			policy.Deny(s, "outsider", kmsg.ACLResourceTypeTopic, snapshot.StateTopic)
			hiddenStateLog(s, "outsider")
		},
		"probably hanging": probablyHanging,
	})
	alone(t, cluster, "it throws on DescribeAcls", func(s scene) {
		policy.ThrowOnACLs(s)
		authorizerThrows(s)
	})
}

func hiddenStateLog(s scene, user string) {
	s.Topic(s.topic, 1)
	s.HangWithID(s.id("late"), maxTimeout, s.topic, 0)
	for _, page := range staysUnknown(s, exportertest.Start(s, s.as(user)...)) {
		require.True(s, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "denied"), page)
		requireGrounds(s, page)
	}
	output, passed := s.check(user)
	require.True(s, passed, "a stall is still found:\n%s", output)
	require.Regexp(s, `NO +hang_proof`, output)
	require.Contains(s, output, snapshot.StateTopic)
}

func probablyHanging(s scene) {
	s.Topic(s.topic, 2)
	s.Producer(s.id("live"), maxTimeout).Open(s.topic, 1)
	exporter := exportertest.Start(s, s.as("exporter")...)
	exporter.Scrape()
	notBefore := time.Now()
	hung, _ := s.Hang(s.topic, 0)
	exporter.UntilSeries(blocker, "partition", "0")

	page := exporter.Until(maxTimeout+5*time.Second, func(page exportertest.Page) bool {
		require.Equal(s, "unknown", page.Label("cause", blocker, "partition", "0"))
		return page.Has("partition_probably_hanging")
	})
	require.Greater(s, time.Since(notBefore), maxTimeout)
	require.Equal(s, "0", page.Label("partition", "partition_probably_hanging"), "the older hold has a transaction that explains it")

	hung.ForceAbort(s.topic, 0)
	require.False(s, exporter.UntilGone(blocker, "partition", "0").Has("partition_probably_hanging"))
}

func authorizerThrows(s scene) {
	traces := func() int { return strings.Count(s.cluster.Nodes[0].Output(), kafkatest.ThrownOnACLs) }
	described, err := s.Admin.DescribeACLs(s.Context(), kadm.NewACLs().AnyResource().Allow().AllowHosts().Operations().ResourcePatternType(kadm.ACLPatternAny))
	require.NoError(s, err)
	require.ErrorIs(s, described[0].Err, kerr.UnknownServerError)
	before := traces()
	require.Positive(s, before, "the broker logs each throw")

	s.Topic(s.topic, 2)
	known, _ := s.HangWithID(s.id("late"), maxTimeout, s.topic, 0)
	s.Hang(s.topic, 1)
	exporter := exportertest.Start(s, s.as("exporter")...)
	exporter.UntilSeries(blocker, "partition", "0", "cause", "hanging", "transactional_id", known.ID)
	for _, page := range staysUnknown(s, exporter, "partition", "1") { // through several audits
		requireGrounds(s, page, disowned)
		requireAllSeen(s, page)
	}
	require.LessOrEqual(s, traces()-before, 1, "the exporter fills the broker's log")

	output, passed := s.check("exporter")
	require.True(s, passed, output)
	require.NotContains(s, output, "NO")
}
