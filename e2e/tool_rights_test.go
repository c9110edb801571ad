//go:build e2e

package e2e

import (
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/kafkatest"
)

// toolRights grants, one by one, what the runbook says that Kafka's tool needs to recheck a hang and to abort it.
func toolRights(s scene) {
	const user = "operator"
	s.Topic(s.topic, 2)
	_, start := s.Hang(s.topic, 0)
	s.Producer(s.id("live"), 10*time.Minute).Open(s.topic, 1)
	hang, live := s.topic+`\s+0\s`, s.topic+`\s+1\s`
	recheck := func() (string, error) {
		return s.cluster.TransactionsAs(s, user, "find-hanging", "--topic", s.topic, "--max-transaction-timeout", "0")
	}
	abort := func() (string, error) {
		return s.cluster.TransactionsAs(s, user, "abort", "--topic", s.topic, "--partition", "0", "--start-offset", text(start))
	}

	s.grant(allow(user, kadm.OpDescribe).Topics(s.topic))
	out, err := recheck()
	require.Error(s, err, "the recheck needs Read on the topic:\n%s", out)
	require.Contains(s, out, "TopicAuthorizationException")

	s.grant(allow(user, kadm.OpRead).Topics(s.topic))
	out, err = recheck()
	require.NoError(s, err, out)
	require.Regexp(s, live, out, "without Describe on its id, the tool takes a live transaction for a hang")

	s.cluster.GrantAsDocumented(s, user, kafkatest.FullAccess)
	out, err = recheck()
	require.NoError(s, err, out)
	require.Regexp(s, hang, out)
	require.NotRegexp(s, live, out)
	out, err = abort()
	require.Error(s, err, "the exporter's rights must not allow an abort:\n%s", out)
	require.Contains(s, out, "cluster authorization")
	exporter := s.watch()
	require.True(s, exporter.Scrape().Has("partition_gap_offsets", "partition", "0"))

	s.grant(allow(user, kadm.OpAlter).Clusters())
	out, err = abort()
	require.NoError(s, err, out)
	require.False(s, exporter.Scrape().Has("partition_gap_offsets", "partition", "0"))
}
