//go:build drill

package drill

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// TestDirtyReaders times how soon Java consumers with the default settings are flagged behind transactions of 100 ms and 2 s.
// It scrapes on a strict 5 s beat, as Prometheus does, which is also the beat of their commits.
func TestDirtyReaders(t *testing.T) {
	const within = 10 * time.Minute
	kafka := kafkatest.Start(t, kafkatest.Options{}).Stage
	topics := []string{"streams", "librdkafka", "slow"}
	for _, topic := range append(topics, "input") {
		kafka.Topic(topic, 1)
	}
	kafka.RunPlain("input", 20*time.Millisecond)
	relay, loader := clienttest.App{Name: "relay", Topic: "streams"}, clienttest.App{Name: "loader", Topic: "librdkafka"}
	clienttest.Streams(t, kafka, relay, "input").AwaitCommits(relay, 3)
	clienttest.Librdkafka(t, kafka, clienttest.Loader{App: loader, Lengths: []time.Duration{100 * time.Millisecond}, WriteEvery: 20 * time.Millisecond}).AwaitCommits(loader, 3)
	clienttest.Librdkafka(t, kafka, clienttest.Loader{App: clienttest.App{Name: "slow", Topic: "slow"}, Lengths: seconds(2)})
	clienttest.Readers(t, kafka, topics...)

	exporter, start, beat := exportertest.Start(t, "--kafka.server="+kafka.Servers()), time.Now(), time.Tick(5*time.Second)
	flagged, page := map[string]bool{}, exporter.Scrape()
	for ; time.Since(start) < within; page = exporter.Scrape() {
		for _, series := range page.Find("consumergroup_reads_uncommitted") {
			group := string(series.Metric["consumergroup"])
			require.Contains(t, []string{"streams.default", "librdkafka.default", "slow.default"}, group, "it reads committed records only")
			if !flagged[group] {
				flagged[group] = true
				t.Logf("%s was flagged after %.0f s", group, time.Since(start).Seconds())
			}
		}
		<-beat
	}
	require.Len(t, flagged, len(topics))
	for _, topic := range topics {
		require.Positive(t, page.Value("consumergroup_consumed_offsets_total", "consumergroup", topic+".committed"))
	}
	t.Logf("the exporter sent %.0f OffsetFetch requests", page.Value("requests_total", "api", "OffsetFetch"))
}
