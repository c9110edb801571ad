package engine

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/scripttest"
)

var (
	prometheus = Scrape{Timeout: 3500 * time.Millisecond, Scheduled: true}
	person     = Scrape{}
)

// rig is an engine on a scripted cluster, under a fake clock.
type rig struct {
	*testing.T
	*scripttest.Cluster
	engine *Engine
	log    strings.Builder
}

func onRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, Cluster: scripttest.New(3, 3, 1, 3)}
		r.engine = New(Options{Probe: r.ProbeOptions(), Diagnosis: diagnosis.Options{DetailLimit: 10}, Timeout: 10 * time.Second}, log.NewLogfmtLogger(&r.log))
		test(r)
		time.Sleep(time.Minute) // for a collection that nobody waits for
	})
}

func (r *rig) after(d time.Duration, scrape Scrape) *diagnosis.Report {
	time.Sleep(d)
	report, err := r.engine.Report(r.Context(), scrape)
	require.NoError(r, err)
	return report
}

func (r *rig) inBackground(scrape Scrape) {
	go func() { _, _ = r.engine.Report(r.Context(), scrape) }()
	synctest.Wait()
}

func (r *rig) delay(by time.Duration) {
	r.Latency = func(scripttest.Request) time.Duration { return by }
}

func TestAScraperThatJoinsALongerCollectionIsAnsweredOnTime(t *testing.T) {
	onRig(t, func(r *rig) {
		last := r.after(0, prometheus)
		r.delay(1500 * time.Millisecond)
		r.inBackground(person)
		start := time.Now()
		require.Same(r, last, r.after(0, prometheus))
		require.Less(r, time.Since(start), 4*time.Second)

		time.Sleep(time.Hour)
		r.inBackground(person)
		start = time.Now()
		_, err := r.engine.Report(r.Context(), prometheus)
		require.ErrorIs(r, err, ErrNoReport, "an old report is not passed off as new")
		require.Less(r, time.Since(start), 4*time.Second)
	})
}

func TestClosingLetsTheRunningCollectionEnd(t *testing.T) {
	onRig(t, func(r *rig) {
		r.delay(100 * time.Millisecond)
		go func() {
			time.Sleep(time.Millisecond)
			r.engine.Close()
		}()
		require.True(r, r.after(0, prometheus).Coverage.Reached)
		_, err := r.engine.Report(r.Context(), prometheus)
		require.ErrorIs(r, err, ErrClosed)
	})
}

func TestNoOtherScraperChangesTheTimeThatPrometheusGets(t *testing.T) {
	for _, other := range []Scrape{person, {Timeout: time.Microsecond, Scheduled: true}, {Timeout: 600 * time.Millisecond, Scheduled: true}} {
		onRig(t, func(r *rig) {
			for range 3 {
				r.after(15*time.Second, prometheus)
			}
			r.delay(150 * time.Millisecond)
			time.Sleep(time.Minute) // An audit is due.
			r.inBackground(other)
			require.Empty(r, r.after(0, prometheus).Coverage.Problems)
			require.Empty(r, r.after(15*time.Second, prometheus).Coverage.Problems)

			r.Latency = func(req scripttest.Request) time.Duration {
				if req.Is(kmsg.ListTransactions) && req.Broker == 0 {
					return time.Hour
				}
				return 0
			}
			time.Sleep(15 * time.Second)
			r.inBackground(other)
			require.Len(r, r.after(500*time.Millisecond, prometheus).Coverage.Problems, 1)
		})
	}
}

func TestAPersonDoesNotChangeTheInterval(t *testing.T) {
	onRig(t, func(r *rig) {
		r.after(0, person)
		require.Equal(r, time.Minute, r.after(time.Minute, person).Interval, "some scrapers name no timeout")
		r.after(0, prometheus)
		for range 10 {
			for range 29 {
				r.after(time.Second, person)
			}
			require.Equal(r, 30*time.Second, r.after(time.Second, prometheus).Interval)
		}
	})
}

func TestAnotherClusterIsFollowedOnlyAfterFiveMinutesOnAllServers(t *testing.T) {
	onRig(t, func(r *rig) {
		r.Write(1, 0)
		r.after(0, prometheus)
		requireUnseen := func(scrapes int) {
			for range scrapes {
				report := r.after(5*time.Second, prometheus)
				require.False(r, report.Coverage.Up)
				require.Equal(r, "scripted", report.Coverage.ClusterID)
				require.Len(r, report.Holds, 1)
			}
		}
		r.ID = "other"
		time.Sleep(time.Hour) // Nobody looked, so this is no silence.
		requireUnseen(60)
		r.ID = "scripted"
		require.Equal(r, diagnosis.Hanging, r.after(5*time.Second, prometheus).Holds[0].Cause)

		r.ID, r.Brokers[2].Unreachable = "other", true
		requireUnseen(100)
		r.Brokers[2].Unreachable = false
		report := r.after(5*time.Second, prometheus)
		require.True(r, report.Coverage.Up)
		require.Equal(r, "other", report.Coverage.ClusterID)
		require.Zero(r, report.Holds[0].Duration, "it forgot what it knew")
		require.Regexp(r, `Following .* former_cluster_id=scripted\n.*"Watching cluster" cluster_id=other`, r.log.String())
	})
}

func TestALateHoldIsLoggedOnceAndWhenItEnds(t *testing.T) {
	onRig(t, func(r *rig) {
		r.after(0, prometheus)
		r.Register("job", 7, time.Minute)
		for _, scrapes := range []int{1, 4} {
			r.Open("job", 0)
			for range scrapes {
				r.after(5*time.Second, prometheus)
			}
			r.End("job", false)
			r.after(5*time.Second, prometheus)
		}
		require.Equal(r, []string{
			`level=warn msg="Hold is late" cause=ongoing topic=t partition=0 held=10s application=job transactional_id=job producer_id=7 start_offset=2`,
			`level=info msg="Late hold ended" outcome=aborted topic=t partition=0 held=20s application=job transactional_id=job producer_id=7 start_offset=2`,
		}, strings.Split(strings.TrimSpace(r.log.String()), "\n")[1:])
	})
}

func TestAHangWithNoIDIsProvenAtTheSlowestBrokersPace(t *testing.T) {
	onRig(t, func(r *rig) {
		r.Latency = func(req scripttest.Request) time.Duration {
			if req.Is(kmsg.ListTransactions) {
				return []time.Duration{130, 170, 220}[req.Broker] * time.Millisecond
			}
			return 0
		}
		for range 10 {
			r.after(5*time.Second, prometheus)
		}
		r.Write(1, 0)
		proven := 0
		for range 9 {
			if r.after(5*time.Second, prometheus).Holds[0].Cause == diagnosis.Hanging {
				proven++
			}
		}
		require.Equal(r, 2, proven, "the slowest lists in every third scrape")
	})
}

func TestACostlyListingPacesOnlyItsBroker(t *testing.T) {
	onRig(t, func(r *rig) {
		var listings [3]int
		r.Latency = func(req scripttest.Request) time.Duration {
			if req.Is(kmsg.ListTransactions) {
				if listings[req.Broker]++; req.Broker == 0 {
					return 400 * time.Millisecond
				}
			}
			return 0
		}
		for range 3 {
			r.after(5*time.Second, prometheus)
		}
		listings = [3]int{}
		for range 20 {
			require.Equal(r, 20*time.Second, r.after(5*time.Second, prometheus).Coverage.ListingPause)
		}
		require.Equal(r, [3]int{5, 20, 20}, listings)
	})
}
