package clienttest

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// Connect runs a worker with one exactly-once source, which commits every 2 s under the default timeout.
// The app's name is the worker's group and the connector's name, with a hyphen between.
// The worker's own topics begin with the app's topic.
func Connect(t testing.TB, kafka *kafkatest.Stage, app App) *Client {
	group, connector, found := strings.Cut(app.Name, "-")
	require.True(t, found, "%s has no hyphen", app.Name)
	rest := "http://" + proctest.FreeAddr(t)
	settings := map[string]string{
		"bootstrap.servers": kafka.Servers(), "group.id": group, "listeners": rest,
		"exactly.once.source.support": "enabled", "plugin.discovery": "service_load", "scheduled.rebalance.max.delay.ms": "0",
		"key.converter": "org.apache.kafka.connect.storage.StringConverter", "value.converter": "org.apache.kafka.connect.storage.StringConverter",
		"offset.storage.partitions": "1", "status.storage.partitions": "1",
	}
	for _, store := range []string{"config", "offset", "status"} {
		settings[store+".storage.topic"] = app.Topic + "." + store
		settings[store+".storage.replication.factor"] = strconv.Itoa(min(len(kafka.Addrs), 3))
	}
	worker := start(t, kafka, java(t, kafka, "connect", app, "org.apache.kafka.connect.cli.ConnectDistributed", kafkatest.WriteProperties(t, settings)))
	worker.Await(func() error {
		return put(rest+"/connectors/"+connector+"/config", fmt.Sprintf(`{"connector.class": "Counter", "topic": %q, "exactly.once.support": "required",
			"transaction.boundary": "interval", "transaction.boundary.interval.ms": "2000"}`, app.Topic))
	})
	return worker
}

func put(url, body string) error {
	req, err := http.NewRequest(http.MethodPut, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", resp.Status, answer)
	}
	return err
}
