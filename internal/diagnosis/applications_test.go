package diagnosis

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/snapshot"
)

const someUUID = "0f8fad5b-d9cb-469f-a165-70867728950e"

func TestApplicationOf(t *testing.T) {
	for want, ids := range map[string][]string{
		"click-sessions":          {"click-sessions-3-1077", "click-sessions", "click-sessions--3-1077"},
		"wordcount":               {"wordcount-" + someUUID + "-2", "wordcount-0_1"},
		"loader":                  {"loader-" + someUUID, "loader_" + someUUID + "0", "loader.1767225600000", "loader-d41d8cd98f00b204e9800998ecf8427e-1", "loader-" + someUUID + "-producer"},
		"checkout":                {"checkout-3", "checkout-7d9f8b6c5d-x2x4k-3", "checkout-7d9f8b6c5d-x2x4k0"},
		"orders":                  {"orders" + someUUID, "orders@" + someUUID, "orders-3f4a9c1be02d-0", "orders-3f4a9c1b-0", "orders-28391040-x2x4k-0", "orders-a2Fma2FfdHhuX2V4cG9ydA"},
		"kafka2s3v2export":        {"kafka2s3v2export-0-1"},
		"OrderPaymentSinkLoader2": {"OrderPaymentSinkLoader2-0"},
		"sales-2024-v2":           {"sales-2024-v2-0-17"},
		"k8s-s3sink":              {"k8s-s3sink-0"},
		"oauth2db2kafka":          {"oauth2db2kafka-0"},
		"deadbeef-strength":       {"deadbeef-strength-1"},
		"注文":                      {"注文-1"},
		"":                        {someUUID, someUUID + "-0", "12345", "3-1077", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "", "-"},
	} {
		for _, id := range ids {
			require.Equal(t, want, ApplicationOf(id, nil), id)
		}
	}
	patterns := []*regexp.Regexp{regexp.MustCompile(`^etl-(\w+)`), regexp.MustCompile(`^(etl)`)}
	for id, want := range map[string]string{"etl-2024-0": "2024", "etl": "etl", "other-1": "other"} {
		require.Equal(t, want, ApplicationOf(id, patterns))
	}
}

func TestClientOf(t *testing.T) {
	d := New(Options{})
	d.groups["counts"] = &groupMemory{}
	for _, c := range []struct {
		id      string
		timeout time.Duration
		want    Client
	}{
		{"clicks-3-1077", 15 * time.Minute, Flink}, {"orders-1-0", time.Minute, ""}, {"loader-3", time.Hour, ""},
		{"words-" + someUUID + "-2", 10 * second, Streams}, {"counts-" + someUUID + "-2", time.Minute, Streams}, {"tx-" + someUUID + "-0", time.Minute, ""},
	} {
		require.Equal(t, c.want, d.clientOf(&snapshot.Transaction{ID: c.id, Timeout: c.timeout}), c.id)
	}
}

func (d *Diagnoser) labelFor(id string) string { return d.applicationFor(id).name() }

func TestNamesThatAreSeenOnceDoNotUseUpTheCap(t *testing.T) {
	d := New(Options{})
	for n := range 100 * maxApplications {
		require.Equal(t, n < maxApplications, d.labelFor(fmt.Sprint("random", n)) != "", "so many can be open at once")
	}
	d.reportApplications()
	require.LessOrEqual(t, len(d.applications.seenOnce), 10*maxApplications)
	for n := range 2 * maxApplications {
		name := fmt.Sprint("job", n/2)
		require.Equal(t, name, d.labelFor(name))
	}
	require.Empty(t, d.labelFor("one-more"))
	require.Equal(t, "job0", d.labelFor("job0-1"))
	d.now = d.now.Add(activeFor + time.Second)
	d.reportApplications()
	require.Equal(t, "one-more", d.labelFor("one-more"))
}

func TestAHangNamesItsApplicationAndHasNoDeadline(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.after(0)
		w.Register("sink-3-17", 7, time.Minute)
		w.Write(7, 0)
		w.Open("sink-3-17", 1)
		deadline := time.Now().Add(time.Minute)
		w.after(interval)
		report := w.after(interval)
		require.Equal(t, []HeldPartitions{{"sink", "t", 2}}, report.HeldPartitions)
		require.False(t, holdOn(report, 0).Deadline.Known)
		require.WithinDuration(t, deadline, holdOn(report, 1).Deadline.Value, 0)
	})
}
