//go:build drill

package drill

import (
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

func dirtyReader(i incident) {
	i.Run(kafkatest.Job{ID: "aborter", Topic: i.lane, Open: 200 * time.Millisecond, AbortEvery: 3})
	i.Consume("dirty.reader", i.lane)
	i.Consume("dirty.allowed", i.lane)
	i.Consume("dirty.clean", i.lane, kafkatest.ReadCommitted)
	i.firing("KafkaTxnGroupReadsUncommitted", "consumergroup", "dirty.reader")
	i.await(i, time.Minute, `kafka_txn_consumergroup_reads_uncommitted{consumergroup="dirty.allowed"}`)
	time.Sleep(10 * time.Second)
	require.Len(i, i.query(i, `ALERTS{cluster="dirty", severity!="info", alertstate="firing"}`), 1)
}

func groupBehind(i incident) {
	i.Commit("behind.strict", i.lane, 0, 0)
	i.Commit("behind.lax", i.lane, 0, 0)
	end := i.Plain(i.lane, 0, 50)
	i.firing("KafkaTxnGroupBehind", "severity", "critical")
	require.Equal(i, []string{"warning firing KafkaTxnGroupBehind", "critical firing KafkaTxnGroupBehind"}, i.story())
	require.Empty(i, i.query(i, `ALERTS{consumergroup="behind.lax"}`), "it has no objective")
	i.Commit("behind.strict", i.lane, 0, end)
	i.resolved("KafkaTxnGroupBehind")
}

func behindByMarkersOnly(i incident) {
	producer := i.Producer("quiet", time.Minute)
	producer.Open(i.lane, 0)
	producer.Commit()
	i.Commit("markers.strict", i.lane, 0, 1)
	time.Sleep(time.Minute)
	i.await(i, time.Second, `kafka_txn_consumergroup_readable_lag_offsets{consumergroup="markers.strict"} == 1`)
	require.Empty(i, i.fired(i, i.lane))
}
