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

// liveButHidden opens a transaction that user may not see, which must then look unknown on the returned pages.
func (s scene) liveButHidden(user string, timeout time.Duration) (*exportertest.Exporter, []exportertest.Page) {
	s.Topic(s.topic, 1)
	s.Producer(s.id("secret"), timeout).Open(s.topic, 0)
	exporter := exportertest.Start(s, s.as(user)...)
	return exporter, staysUnknown(s, exporter)
}

// requireIDsHidden is liveButHidden for a user with no grant on all ids, who must be told so.
func (s scene) requireIDsHidden(user string) *exportertest.Exporter {
	exporter, pages := s.liveButHidden(user, 5*time.Minute)
	for _, page := range pages {
		require.True(s, page.Has("collector_unavailable", "collector", "transactions", "reason", "denied"), page)
		require.True(s, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "denied"), page)
	}
	output, passed := s.check(user)
	require.False(s, passed)
	require.Contains(s, output, "grant Describe on all transactional ids")
	return exporter
}

func (s scene) grantPrefix(user, prefix string) {
	s.grantAllButIDs(user)
	s.grant(allow(user, kadm.OpDescribe).TransactionalIDs(prefix).ResourcePatternType(kadm.ACLPatternPrefixed))
}

func TestACLs(t *testing.T) {
	// These would cover an id that the exporter makes up under its own name.
	prefixes := []string{"kafka_txn_exporter", "kafka"}
	cluster := kafkatest.Start(t, kafkatest.WithAuthorizer(append(prefixes,
		"full", "describe", "noids", "team", "denied", "nothing", "revoked", "throttled", "operator", "nolog")...))
	cluster.CreateStateLog()
	// They come first, while no other ACL on ids gives away that some are hidden. The producer is a super user.
	for _, prefix := range prefixes {
		alone(t, cluster, "granted "+prefix+" only", func(s scene) {
			s.grantPrefix(prefix, prefix)
			s.requireIDsHidden(prefix)
		})
	}
	together(t, cluster, map[string]func(scene){
		"the full set":  fullSet,
		"describe only": describeOnly,
		"no grant on ids": func(s scene) {
			s.grantAllButIDs("noids")
			s.requireIDsHidden("noids")
		},
		"a prefix only": func(s scene) {
			s.grantPrefix("team", s.id("team"))
			own := s.id("own")
			s.Topic(own, 1)
			exporter := s.requireIDsHidden("team")
			producer, _ := s.HangWithID(s.id("team-1"), time.Minute, own, 0)
			page := exporter.UntilSeries(blocker, "topic", own, "cause", "hanging", "transactional_id", producer.ID)
			require.Equal(s, "unknown", page.Label("cause", blocker, "topic", s.topic))
			requireGrounds(s, page, disowned)
		},
		"a wildcard with one deny": func(s scene) {
			s.grantAllButIDs("denied")
			s.grant(allow("denied", kadm.OpDescribe).TransactionalIDs("*"))
			s.grant(kadm.NewACLs().Deny("User:denied").Operations(kadm.OpDescribe).TransactionalIDs(s.id("sec")).ResourcePatternType(kadm.ACLPatternPrefixed))
			_, pages := s.liveButHidden("denied", 5*time.Minute)
			requireGrounds(s, pages[0], disowned)
		},
		"one team's topics": teamTopicsOnly,
		"a throttled user":  throttledUser,
		"the tool's rights": toolRights,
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

func fullSet(s scene) {
	s.cluster.GrantAsDocumented(s, "full", kafkatest.FullAccess)
	s.Topic(s.topic, 3)
	s.Producer(s.id("live"), 5*time.Minute).Open(s.topic, 0)
	known, _ := s.HangWithID(s.id("late"), time.Minute, s.topic, 1)
	s.Hang(s.topic, 2)
	exporter := exportertest.Start(s, s.as("full")...)
	exporter.UntilSeries(blocker, "partition", "1", "cause", "hanging", "transactional_id", known.ID)
	// Any authorizer may hide an id, so a hang with none is not proven.
	for _, page := range staysUnknown(s, exporter, "partition", "2") {
		require.True(s, page.Has(blocker, "partition", "0", "cause", "ongoing"), page)
		require.False(s, page.Has("partition_probably_hanging"), "the brokers allow 15 minutes")
		requireGrounds(s, page, disowned)
		requireAllSeen(s, page)
	}
	output, passed := s.check("full")
	require.True(s, passed, output)
	require.NotContains(s, output, "NO")
}

// teamTopicsOnly is a grant on the topics of one team, which leaves out Kafka's own.
func teamTopicsOnly(s scene) {
	s.grant(allow("nolog", kadm.OpDescribe).Clusters().Groups("*").TransactionalIDs("*"))
	s.grant(allow("nolog", kadm.OpRead).Topics(s.topic))
	s.Topic(s.topic, 1)
	s.Hang(s.topic, 0)
	exporter := exportertest.Start(s, s.as("nolog")...)
	staysUnknown(s, exporter)
	output, _ := s.check("nolog")
	for _, said := range []string{output, exporter.Output()} {
		require.Contains(s, said, "__transaction_state is hidden: grant Describe on it")
		require.NotContains(s, said, "grant Describe on topics")
		require.NotContains(s, said, "there is no __transaction_state")
	}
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
	require.True(s, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "denied"))
	requireGrounds(s, page)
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
		exporter, pages := s.liveButHidden("exporter", 5*time.Minute)
		requireGrounds(s, pages[0], disowned)
		s.grant(allow("exporter", kadm.OpDescribe).TransactionalIDs("*"))
		exporter.UntilSeries(blocker, "cause", "ongoing")
	})
}
