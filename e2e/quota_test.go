//go:build e2e

package e2e

import (
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

func (s scene) alterQuota(user string, change kadm.AlterClientQuotaOp) {
	altered, err := s.Admin.AlterClientQuotas(s.Context(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "user", Name: &user}}, Ops: []kadm.AlterClientQuotaOp{change},
	}})
	require.NoError(s, err)
	require.NoError(s, altered[0].Err)
}

func throttledUser(s scene) {
	const user = "throttled"
	s.cluster.GrantAsDocumented(s, user, kafkatest.FullAccess)
	s.Topic(s.topic, 1)
	s.Producer(s.id("live"), 5*time.Minute).Open(s.topic, 0)
	exporter := exportertest.Start(s, s.as(user)...)
	exporter.UntilSeries(blocker, "cause", "ongoing")
	require.NotContains(s, exporter.Output(), "quota")

	s.alterQuota(user, kadm.AlterClientQuotaOp{Key: "request_percentage", Value: 0.001})
	exporter.Until(20*time.Second, func(page exportertest.Page) bool {
		requireNoHang(s, page)
		return strings.Contains(exporter.Output(), "quota")
	})
	output, _ := s.check(user)
	require.Contains(s, output, "quota")

	s.alterQuota(user, kadm.AlterClientQuotaOp{Key: "request_percentage", Remove: true})
	exporter.Until(20*time.Second, func(page exportertest.Page) bool {
		requireNoHang(s, page)
		return allOnes(page, "collector_success") && page.Has(blocker, "cause", "ongoing")
	})
}
