//go:build drill

// Package drill follows an incident from the producer to the receiver: through Kafka,
// the exporter, and real Prometheus and Alertmanager on the shipped files.
//
// Every rule gets the extra label namespace="drill", unless PLAIN_RULES is set.
package drill

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

const (
	// patience bounds a wait whose length is not under test.
	patience = 3 * time.Minute
	// nextTurn is longer than Alertmanager waits between two notifications of a group.
	nextTurn = 22 * time.Second
	// resolving is longer than the shipped files take from a recovery to its notification,
	// so an alert that is unresolved after it has stood.
	resolving = 75 * time.Second
)

type stackOptions struct {
	lanes []lane
	// probed are further lanes, each a cluster in the file of an exporter that is already running.
	probed map[string]*exportertest.Exporter
	// configure changes the shipped files for Prometheus.
	configure func(config)
	// ruler replaces Prometheus.
	ruler ruler
	// alertmanagerFlags are added to the defaults.
	alertmanagerFlags []string
	// clustered also sends every alert to two clustered Alertmanagers, which notify this receiver.
	clustered *receiver
}

type stack struct {
	*receiver
	*fleet
	prometheus     prometheus.API
	prometheusAddr string
}

func startStack(t *testing.T, kafka *kafkatest.Stage, opts stackOptions) *stack {
	files := copyShippedConfig(t)
	s := &stack{receiver: startReceiver(t), fleet: &fleet{t: t, servers: kafka.Servers(), targetsFile: files.path("targets.json"), probed: opts.probed}}
	exporters := s.startLanes(opts.lanes) + len(opts.probed)
	files.discoverTargets(s.targetsFile)
	if opts.configure != nil {
		opts.configure(files)
	}
	if os.Getenv("PLAIN_RULES") == "" {
		files.labelEveryRule("namespace", "drill")
	}

	alertmanagers := startAlertmanagers(t, 1, s.receiver, opts.alertmanagerFlags...)
	if opts.clustered != nil {
		alertmanagers = append(alertmanagers, startAlertmanagers(t, 2, opts.clustered)...)
	}
	if opts.ruler == nil {
		opts.ruler = startPrometheus
	}
	s.prometheusAddr = opts.ruler(t, files, alertmanagers)
	client, err := api.NewClient(api.Config{Address: "http://" + s.prometheusAddr})
	require.NoError(t, err)
	s.prometheus = prometheus.NewAPI(client)
	s.await(t, patience, fmt.Sprintf("count(count_over_time(kafka_txn_up[2m]) > 1) == %d", exporters))
	return s
}

func (s *stack) query(t testing.TB, expr string) model.Vector {
	t.Helper()
	result, _, _, err := s.prometheus.Query(context.Background(), expr, time.Time{})
	require.NoError(t, err, expr)
	return result.(model.Vector)
}

// await waits until an expression has a result.
func (s *stack) await(t testing.TB, within time.Duration, expr string) {
	t.Helper()
	proctest.Eventually(t, within, func() error {
		if len(s.query(t, expr)) == 0 {
			time.Sleep(400 * time.Millisecond)
			return fmt.Errorf("no result for %s", expr)
		}
		return nil
	})
}

// awaitCalm waits until a lane has no alert above severity info, but for word of a timeout, which lasts minutes.
func (s *stack) awaitCalm(t testing.TB, lane string) {
	t.Helper()
	s.await(t, time.Minute, fmt.Sprintf(`absent(ALERTS{cluster=%q, severity!="info", alertname!="KafkaTxnTimedOut", alertstate="firing"})`, lane))
}

// fired lists the alerts above severity info that have fired in a lane, inhibited or not.
func (s *stack) fired(t testing.TB, lane string) (names []string) {
	for _, sample := range s.query(t, fmt.Sprintf(`group by (alertname) (last_over_time(ALERTS{cluster=%q, severity=~"warning|critical", alertstate="firing"}[1h]))`, lane)) {
		names = append(names, string(sample.Metric["alertname"]))
	}
	return names
}
