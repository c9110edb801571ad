//go:build drill

package drill

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// clustersFile is a --config.file, with the files that it names beside it.
type clustersFile struct {
	t        *testing.T
	dir      string
	clusters map[string]object
}

func (f clustersFile) write(name, content string) string {
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f clustersFile) save() (flag string) {
	text, err := yaml.Marshal(object{"clusters": f.clusters})
	require.NoError(f.t, err)
	return "--config.file=" + f.write("clusters.yml", string(text))
}

// startRealClusters starts two that take different logins: one in a properties file, and one in keys.
func (f clustersFile) startRealClusters() (payments, logs *kafkatest.Cluster) {
	const modules = "org.apache.kafka.common.security."
	start := func(id, mechanism, jaasKey, jaas string) *kafkatest.Cluster {
		return kafkatest.Start(f.t, kafkatest.Options{ID: id, Listeners: map[string]string{"LOGIN": "SASL_PLAINTEXT"}, Properties: map[string]string{
			"sasl.enabled.mechanisms": mechanism, "listener.name.login." + jaasKey + ".sasl.jaas.config": modules + jaas,
		}})
	}
	payments = start("cGF5bWVudHNfX19fX19fXw", "PLAIN", "plain", `plain.PlainLoginModule required user_alice="first";`)
	f.write("payments.properties", "bootstrap.servers="+payments.Nodes[0].Listeners["LOGIN"]+"\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
		"sasl.jaas.config="+modules+`plain.PlainLoginModule required username="alice" password="first";`)
	f.clusters["payments"] = object{"command_config": "payments.properties"}

	logs = start("bG9nc19fX19fX19fX19fXw", "SCRAM-SHA-512", "scram-sha-512", "scram.ScramLoginModule required;")
	altered, err := logs.Admin.AlterUserSCRAMs(f.t.Context(), nil, []kadm.UpsertSCRAM{{User: "bob", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "second"}})
	require.NoError(f.t, err)
	require.NoError(f.t, altered.Error())
	f.write("bob", "second\n")
	f.clusters["logs"] = object{"servers": logs.Nodes[0].Listeners["LOGIN"], "sasl_mechanism": "scram-sha-512", "sasl_username": "bob", "sasl_password_file": "bob"}
	return payments, logs
}

// startFakeCluster has 3 brokers, 200 partitions and a group.
func startFakeCluster(t *testing.T, name string) *kafkatest.Fake {
	fake := kafkatest.StartFake(t, 3, kfake.ClusterID(name), kfake.SeedTopics(200, "orders"))
	fake.Commit("billing", "orders", 0, 0)
	return fake
}

// frozenServer accepts connections and says nothing, as a stopped process does.
func frozenServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

// One process watches two real clusters and twenty fake ones, of which one is frozen, and reloads while both real ones page.
func TestSeveralClusters(t *testing.T) {
	file := clustersFile{t, t.TempDir(), map[string]object{}}
	payments, logs := file.startRealClusters()
	stages := map[string]*kafkatest.Stage{"payments": payments.Stage, "logs": logs.Stage}
	for _, stage := range stages {
		stage.Topic("orders", 1) // The same names in both, so that only the label cluster tells their alerts apart.
	}
	for n := range 19 {
		name := fmt.Sprint("fake-", n)
		file.clusters[name] = object{"servers": startFakeCluster(t, name).Addrs}
	}
	file.clusters["frozen"] = object{"servers": frozenServer(t)}
	exporter := exportertest.Start(t, file.save())
	lanes := map[string]*exportertest.Exporter{}
	for name := range file.clusters {
		lanes[name] = exporter
	}
	s := startStack(t, payments.Stage, stackOptions{probed: lanes})

	incidents, producers := map[string]incident{}, map[string]*kafkatest.Producer{}
	for name, stage := range stages {
		incidents[name] = incident{TB: t, Stage: stage, stack: s, lane: name}
		producers[name], _ = stage.HangWithID(name+"-sink", time.Minute, "orders", 0)
	}
	for name, i := range incidents {
		require.Equal(t, name+"-sink", i.firing("KafkaTxnHanging").Labels["application"])
	}
	time.Sleep(nextTurn)
	before := map[string][]string{"payments": incidents["payments"].story(), "logs": incidents["logs"].story()}

	// payments keeps its memory, and logs loses it.
	file.write("clusters.yml", "clusters: {payments: {servers: nowhere}}")
	require.Contains(t, exporter.Reload(), "refused")
	file.clusters["logs"]["detail_limit"] = 100
	file.clusters["added"] = object{"servers": startFakeCluster(t, "added").Addrs}
	file.save()
	require.Contains(t, exporter.Reload(), "clusters=23 unchanged=21")
	time.Sleep(resolving)
	for name, starts := range map[string]int{"payments": 1, "logs": 2} {
		require.Len(t, s.query(t, fmt.Sprintf(`last_over_time(kafka_txn_start_info{cluster=%q}[1h])`, name)), starts)
		require.Equal(t, before[name], incidents[name].story(), "the reload sent %s nothing", name)
		incidents[name].requireStanding()
	}

	producers["payments"].ForceAbort("orders", 0)
	incidents["payments"].resolved("KafkaTxnHanging")
	incidents["logs"].requireStanding()
	producers["logs"].ForceAbort("orders", 0)
	incidents["logs"].resolved("KafkaTxnHanging")
	incident{TB: t, stack: s, lane: "frozen"}.firing("KafkaTxnExporterBlind")
	for name := range lanes {
		require.Empty(t, s.notifications(name).noise(), name)
		if stages[name] == nil && name != "frozen" {
			require.Empty(t, s.fired(t, name), name)
		}
	}

	value := func(expr string) float64 { return float64(s.query(t, expr)[0].Value) }
	require.Empty(t, s.query(t, `min_over_time(up[1h]) == 0 or min_over_time(kafka_txn_up{cluster!="frozen"}[1h]) == 0`), "every scrape was on time")
	t.Logf("%.0f scrapes of the other clusters: the slowest took %.3f s, and the worst cluster's median %.3f s; the frozen one's took %.1f s",
		value(`sum(count_over_time(up{cluster!="frozen"}[1h]))`), value(`max(max_over_time(scrape_duration_seconds{cluster!="frozen"}[1h]))`),
		value(`max(quantile_over_time(0.5, scrape_duration_seconds{cluster!="frozen"}[1h]))`), value(`max_over_time(scrape_duration_seconds{cluster="frozen"}[1h])`))
}

// It logs what each further cluster of 3 brokers and 200 partitions costs a process.
func TestSeveralClustersMemory(t *testing.T) {
	const rounds, mib = 30, 1 << 20
	file := clustersFile{t, t.TempDir(), map[string]object{}}
	resident := map[int]float64{}
	for _, count := range []int{1, 21, 101} {
		for n := len(file.clusters); n < count; n++ {
			name := fmt.Sprint("fake-", n)
			file.clusters[name] = object{"servers": startFakeCluster(t, name).Addrs}
		}
		exporter := exportertest.Start(t, file.save())
		for range rounds {
			for name := range file.clusters {
				require.EqualValues(t, 1, exporter.Cluster(name).Scrape().Value("up"))
			}
			resident[count] = max(resident[count], exporter.Scrape().Value("process_resident_memory_bytes")/mib)
		}
		exporter.Stop()
		t.Logf("%d clusters: at most %.1f MiB resident, %.2f MiB for each added one", count, resident[count], (resident[count]-resident[1])/float64(max(count-1, 1)))
	}
	require.Less(t, resident[101], 101*resident[1]/4, "one process is far smaller than one for each cluster")
}
