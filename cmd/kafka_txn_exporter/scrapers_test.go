package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/engine"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

func TestTheTimeoutHeader(t *testing.T) {
	for header, want := range map[string]time.Duration{"4": 3500 * time.Millisecond, "0.5": 250 * time.Millisecond, "1e-300": 500 * time.Microsecond, "1e300": time.Hour - timeoutMargin} {
		require.Equal(t, engine.Scrape{Timeout: want, Scheduled: true}, scrapeOf(header), header)
	}
	for _, header := range []string{"", "NaN", "-1", "soon"} {
		require.Zero(t, scrapeOf(header), header)
	}
}

func TestTheEncodingHeader(t *testing.T) {
	for header, want := range map[string]bool{
		"gzip": true, "deflate, GZIP, br": true, "zstd,gzip;q=0.5": true,
		"": false, "identity": false, "gzip;q=0": false, "br, gzip; q=0.000": false,
	} {
		require.Equal(t, want, acceptsGzip(header), header)
	}
}

// get scrapes with a timeout header, or with none.
func get(t *testing.T, exporter *exportertest.Exporter, header string) (body string) {
	req, err := http.NewRequest(http.MethodGet, "http://"+exporter.Addr+"/metrics", nil)
	require.NoError(t, err)
	req.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", header)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(text)
}

func TestThePageComesInTheFormatAndEncodingAskedFor(t *testing.T) {
	exporter := watch(t, kafkatest.StartFake(t, 1))
	for _, format := range []expfmt.FormatType{expfmt.TypeTextPlain, expfmt.TypeProtoDelim} {
		for _, compressed := range []bool{true, false} {
			req, err := http.NewRequest(http.MethodGet, "http://"+exporter.Addr+"/metrics", nil)
			require.NoError(t, err)
			req.Header.Set("Accept", string(expfmt.NewFormat(format)))
			resp, err := (&http.Transport{DisableCompression: !compressed, DisableKeepAlives: true}).RoundTrip(req)
			require.NoError(t, err)
			require.Equal(t, compressed, resp.Uncompressed)
			require.Equal(t, format, expfmt.ResponseFormat(resp.Header).FormatType())
			require.NoError(t, expfmt.NewDecoder(resp.Body, expfmt.ResponseFormat(resp.Header)).Decode(&dto.MetricFamily{}))
			require.NoError(t, resp.Body.Close())
		}
	}
}

func TestATinyTimeoutHarmsNoOtherScrape(t *testing.T) {
	cluster := heldCluster(t)
	exporter := watch(t, cluster)
	for range 3 {
		get(t, exporter, "0.000001")
		require.EqualValues(t, 1, exportertest.Parse(t, get(t, exporter, "")).Value("up"))
		require.EqualValues(t, 1, exporter.Scrape().Value("up"))
	}
}

func TestOverlappingScrapesShareOneCollection(t *testing.T) {
	cluster := heldCluster(t)
	exporter := watch(t, cluster)
	exporter.Scrape()
	sent := cluster.CountRequests()
	cluster.Delay(0, 100*time.Millisecond)

	// The scraper that starts the collection hangs up.
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+exporter.Addr+"/metrics", nil)
	require.NoError(t, err)
	_, err = http.DefaultClient.Do(req) //nolint:bodyclose // There is no response.
	require.ErrorIs(t, err, context.DeadlineExceeded)

	pages := make([]exportertest.Page, 50)
	var scrapers sync.WaitGroup
	for n := range pages {
		scrapers.Go(func() { pages[n] = exporter.Scrape() })
	}
	scrapers.Wait()
	for _, page := range pages {
		require.Len(t, page.Find("partition_gap_offsets"), 3)
	}
	require.LessOrEqual(t, sent()["ListTransactions"], 2*3)
}

func TestScrapersThatNeverReadHoldLittleAndAreCutOff(t *testing.T) {
	t.Parallel()
	var topics []string
	for n := range 30_000 { // The page must be more than the sockets take in.
		topics = append(topics, fmt.Sprintf("%0240d", n))
	}
	exporter := watch(t, kafkatest.StartFake(t, 1, kfake.SeedTopics(1, topics...)), "--no-collector.settings")
	whole := len(get(t, exporter, ""))
	require.Greater(t, whole, 8<<20)

	heap := func() float64 { return exportertest.Parse(t, get(t, exporter, "")).Value("go_memstats_heap_sys_bytes") }
	before := heap()
	var scrapers []net.Conn
	for range 20 {
		conn, err := net.Dial("tcp", exporter.Addr)
		require.NoError(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "GET /metrics HTTP/1.0\r\n\r\n")
		require.NoError(t, err)
		_, err = conn.Read(make([]byte, 1)) // So that each gets a collection of its own.
		require.NoError(t, err)
		scrapers = append(scrapers, conn)
	}
	after := heap()
	t.Logf("the heap went from %.0f to %.0f MiB", before/(1<<20), after/(1<<20))
	require.Less(t, after, before+float64(10*whole))

	time.Sleep(10*time.Second + clientPatience)
	got, _ := io.Copy(io.Discard, scrapers[0]) // It ends in a reset, or early.
	require.Less(t, int(got), whole-1<<20)
}
