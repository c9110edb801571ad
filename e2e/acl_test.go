//go:build e2e

package e2e

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// as gives the flags for a user, watching the scene's topics.
func (s scene) as(user string) []string {
	return append(s.cluster.LoginFlags(s, user), "--topic.filter=^"+s.topic, "--audit.interval=1s")
}

func (s scene) check(user string) (output string, passed bool) {
	out, err := exec.Command(exportertest.Binary(s), append(s.as(user), "check")...).CombinedOutput()
	return string(out), err == nil
}

func (s scene) grant(acls *kadm.ACLBuilder) {
	results, err := s.Admin.CreateACLs(context.Background(), acls)
	require.NoError(s, err)
	for _, result := range results {
		require.NoError(s, result.Err)
	}
}

func allow(user string, operation kadm.ACLOperation) *kadm.ACLBuilder {
	return kadm.NewACLs().Allow("User:" + user).Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)
}

func (s scene) grantAllButIDs(user string) {
	s.grant(allow(user, kadm.OpDescribe).Clusters().Groups("*"))
	s.grant(allow(user, kadm.OpRead).Topics("*"))
}

// liveButHidden opens a transaction that user may not see, which must then look unknown.
func (s scene) liveButHidden(user string) *exportertest.Exporter {
	s.Topic(s.topic, 1)
	s.Producer(s.id("secret"), 5*time.Minute).Open(s.topic, 0)
	exporter := exportertest.Start(s, s.as(user)...)
	exporter.UntilSeries(blocker)
	exporter.For(3*time.Second, func(page exportertest.Page) {
		require.Equal(s, "unknown", page.Label("cause", blocker))
		require.True(s, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "denied"))
		require.Positive(s, page.Value("partition_verified_gap_duration_seconds"), "a stall must still page")
	})
	return exporter
}

func TestACLs(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.WithAuthorizer("full", "describe", "noids", "prefix", "denied", "nothing", "revoked"))
	together(t, cluster, map[string]func(scene){
		"the full set": func(s scene) {
			s.cluster.GrantAsDocumented(s, "full", kafkatest.FullAccess)
			s.Topic(s.topic, 2)
			s.Producer(s.id("live"), time.Minute).Open(s.topic, 0)
			s.Hang(s.topic, 1)
			page := exportertest.Start(s, s.as("full")...).UntilSeries(blocker, "partition", "1", "cause", "hanging")
			require.True(s, page.Has(blocker, "partition", "0", "cause", "ongoing"))
			require.False(s, page.Has("collector_unavailable"))
			output, passed := s.check("full")
			require.True(s, passed, output)
			require.NotContains(s, output, "NO")
		},
		"describe only": describeOnly,
		"no grant on ids": func(s scene) {
			s.grantAllButIDs("noids")
			require.True(s, s.liveButHidden("noids").Scrape().Has("collector_unavailable", "collector", "transactions", "reason", "denied"))
			output, passed := s.check("noids")
			require.False(s, passed)
			require.Contains(s, output, "grant Describe on all transactional ids")
		},
		"a prefix only": func(s scene) {
			s.grantAllButIDs("prefix")
			s.grant(allow("prefix", kadm.OpDescribe).TransactionalIDs("kafka_txn", "other").ResourcePatternType(kadm.ACLPatternPrefixed))
			s.liveButHidden("prefix")
		},
		"a wildcard with one deny": func(s scene) {
			s.grantAllButIDs("denied")
			s.grant(allow("denied", kadm.OpDescribe).TransactionalIDs("*"))
			s.grant(kadm.NewACLs().Deny("User:denied").Operations(kadm.OpDescribe).TransactionalIDs(s.id("sec")).ResourcePatternType(kadm.ACLPatternPrefixed))
			s.liveButHidden("denied")
		},
		"no grant at all": func(s scene) {
			page := exportertest.Start(s, s.as("nothing")...).Scrape()
			for _, collector := range []string{"offsets", "transactions", "groups", "settings"} {
				require.True(s, page.Has("collector_unavailable", "collector", collector, "reason", "denied"), "%s:\n%s", collector, page)
			}
			output, passed := s.check("nothing")
			require.False(s, passed)
			require.Contains(s, output, "grant Describe on topics")
		},
		"a topic hidden during a hold": func(s scene) {
			s.grantAllButIDs("revoked")
			s.Topic(s.topic, 1)
			s.Hang(s.topic, 0)
			exporter := exportertest.Start(s, s.as("revoked")...)
			exporter.UntilSeries(blocker)
			s.grant(kadm.NewACLs().Deny("User:revoked").Operations(kadm.OpAll).Topics(s.topic).ResourcePatternType(kadm.ACLPatternLiteral))
			exporter.UntilSeries("partition_unreadable")
			exporter.For(35*time.Second, func(page exportertest.Page) { // past a metadata refresh
				require.True(s, page.Has(blocker, "cause", "unknown"), page)
			})
		},
	})
}

func describeOnly(s scene) {
	s.cluster.GrantAsDocumented(s, "describe", kafkatest.DescribeOnly)
	s.Topic(s.topic, 2)
	s.Producer(s.id("live"), time.Minute).Open(s.topic, 0)
	s.Hang(s.topic, 1)
	s.Run(kafkatest.Job{ID: s.id("busy"), Topic: s.topic, Partitions: []int32{0, 1}, Timeout: 15 * time.Minute, Open: 100 * time.Millisecond})
	exporter := exportertest.Start(s, s.as("describe")...)
	page := exporter.Until(20*time.Second, func(page exportertest.Page) bool {
		requireNoHang(s, page)
		return page.Has(blocker, "partition", "1") && page.Value("partition_verified_gap_duration_seconds", "partition", "1") > 7
	})
	require.True(s, page.Has(blocker, "partition", "0", "cause", "ongoing", "transactional_id", s.id("live"), "producer_id", ""), page)
	require.True(s, page.Has(blocker, "partition", "1", "cause", "unknown", "transactional_id", ""), page)
	require.False(s, page.Has("partition_blocker_timeout_seconds", "partition", "1"), "a bystander's long timeout must not delay the page")
	require.True(s, page.Has("collector_unavailable", "collector", "producers", "reason", "denied"))
	for _, collector := range []string{"offsets", "transactions", "groups"} {
		require.EqualValues(s, 1, page.Value("collector_success", "collector", collector))
	}
	for range 2 {
		to := s.Plain(s.topic, 1, 1)
		s.Plain(s.topic, 1, 1)
		s.DeleteRecords(s.topic, 1, to)
		held := page.Value("partition_verified_gap_duration_seconds", "partition", "1")
		page = exporter.Scrape()
		require.EqualValues(s, to, page.Value("partition_last_stable_offset", "partition", "1"))
		require.Greater(s, page.Value("partition_verified_gap_duration_seconds", "partition", "1"), held, "retention does not end a hang")
	}
	output, passed := s.check("describe")
	require.True(s, passed, output)
	require.Contains(s, output, "grant Read on topics")
	s.Log(output)
}

func TestACLsAllowEveryone(t *testing.T) {
	opts := kafkatest.WithAuthorizer("exporter")
	opts.Properties["allow.everyone.if.no.acl.found"] = "true"
	alone(t, kafkatest.Start(t, opts), "an id of its own", func(s scene) {
		s.grant(allow("application", kadm.OpWrite).TransactionalIDs(s.id("secret")))
		exporter := s.liveButHidden("exporter")
		s.grant(allow("exporter", kadm.OpDescribe).TransactionalIDs("*"))
		exporter.UntilSeries(blocker, "cause", "ongoing")
	})
}
