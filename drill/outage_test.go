//go:build drill

package drill

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

const (
	// doomed is the broker that goes down. It alone has the topic offline, and the state partition of its own number.
	doomed       = 2
	offlineTopic = "offline"
)

// When a lane's exporter starts: before the outage, during it, or before it and again during it.
const running, started, restarted = "running", "started", "restarted"

// outage takes a broker away for good. A page must end if its subject recovers
// in plain sight, and stand if its subject is on that broker.
type outage struct {
	cluster *kafkatest.Cluster
	acts    []act
}

// act is a lane's part before the outage, if it has one, and during it.
type act struct {
	lane
	before, during func(incident)
}

func prepareOutage(cluster *kafkatest.Cluster) outage {
	cluster.CreateStateLog()
	cluster.Move(snapshot.StateTopic, 1, 1, 0)
	cluster.Move(snapshot.StateTopic, doomed, doomed)
	cluster.Burden(doomed, offlineTopic, overTheCap)

	o := outage{cluster: cluster}
	for _, when := range []string{running, started, restarted} {
		o.acts = append(o.acts, hangIsAborted(cluster.Stage, when), commitEnds(cluster.Stage, when))
		if when != started {
			o.acts = append(o.acts, subjectsAreLost(cluster.Stage, when))
		}
	}
	return o
}

func (o outage) lanes() (lanes []lane) {
	for _, a := range o.acts {
		lanes = append(lanes, a.lane)
	}
	return lanes
}

func (o outage) before() (plays []play) {
	for _, a := range o.acts {
		plays = append(plays, play{lane: a.lane, run: a.before})
	}
	return plays
}

func (o outage) begin() { o.cluster.Nodes[doomed].Stop() }

func (o outage) during() (plays []play) {
	for _, a := range o.acts {
		plays = append(plays, play{lane: a.lane, run: a.during})
	}
	return plays
}

// idOn makes an id of the lane's application that this state partition stores.
func (i incident) idOn(statePartition int32) string {
	for n := 0; ; n++ {
		if id := fmt.Sprint(i.lane, "-", n); snapshot.HomePartition(id, kafkatest.StatePartitions) == statePartition {
			return id
		}
	}
}

func (i incident) stopIf(wanted bool) {
	if wanted {
		i.exporter(i.lane, 0).Stop()
	}
}

// startIf returns once Prometheus has scraped the new process.
func (i incident) startIf(wanted bool) {
	if wanted {
		now := time.Now().Unix()
		i.exporter(i.lane, 0).Restart()
		i.await(i, time.Minute, fmt.Sprintf(`timestamp(kafka_txn_up{cluster=%q}) > %d + 1`, i.lane, now))
	}
}

func (i incident) restartIf(wanted bool) {
	i.stopIf(wanted)
	i.startIf(wanted)
}

// endsInTime requires the resolution of a page whose subject has just recovered.
func (i incident) endsInTime(alertname string) {
	i.Helper()
	recovered := time.Now()
	in, _ := i.awaitAlert("resolved", "alertname", alertname)
	i.Logf("resolved in %.0f s", in.arrived.Sub(recovered).Seconds())
	require.Less(i, in.arrived.Sub(recovered), resolving+10*time.Second)
}

// This lane also watches the offline topic, which has more partitions than the cap.
func hangIsAborted(kafka *kafkatest.Stage, when string) act {
	name := "hang-" + when
	kafka.TopicOn(name, 0)
	var producer *kafkatest.Producer
	return act{
		lane: lane{name, []watch{{topics: "^(" + name + "|" + offlineTopic + ")$"}}},
		before: func(i incident) {
			i.stopIf(when == started)
			if producer, _ = i.HangWithID(i.idOn(1), time.Minute, name, 0); when != started {
				i.firing("KafkaTxnHanging")
			}
		},
		during: func(i incident) {
			i.startIf(when == started)
			i.restartIf(when == restarted)
			i.firing("KafkaTxnHanging")
			i.await(i, time.Minute, fmt.Sprintf(`kafka_txn_unreadable_partitions{cluster=%q} == %d`, name, overTheCap))
			i.requireStanding("alertname", "KafkaTxnHanging")
			producer.ForceAbort(name, 0)
			i.endsInTime("KafkaTxnHanging")
		},
	}
}

// The commit's marker is refused while its partition is short of in-sync replicas.
func commitEnds(kafka *kafkatest.Stage, when string) act {
	name := "commit-" + when
	kafka.TopicOn(name, 0, doomed)
	return act{
		lane:   lane{name: name},
		before: func(i incident) { i.stopIf(when == started) },
		during: func(i incident) {
			i.startIf(when == started)
			producer := i.abandon(i.idOn(1), time.Minute, name, 0)
			i.SetTopicConfig(name, "min.insync.replicas", "2")
			time.Sleep(2 * time.Second) // for the setting to reach the leader
			producer.Commit()
			i.firing("KafkaTxnCoordinatorStuck")
			i.restartIf(when == restarted)
			i.await(i, time.Second, fmt.Sprintf(`kafka_txn_collector_success{cluster=%q, collector="transactions"} == 0`, name))
			i.SetTopicConfig(name, "min.insync.replicas", "1")
			producer.AwaitState("CompleteCommit")
			i.endsInTime("KafkaTxnCoordinatorStuck")
		},
	}
}

// One page is for a partition of the doomed broker, and one for a transaction that it coordinates.
func subjectsAreLost(kafka *kafkatest.Stage, when string) act {
	name := "lost-" + when
	kafka.TopicOn(name, doomed)
	kafka.TopicOn(name+".fenced", 0)
	return act{
		lane: lane{name: name},
		before: func(i incident) {
			i.HangWithID(i.idOn(1), time.Minute, name, 0)
			stuck := i.Producer(i.idOn(doomed), time.Minute)
			stuck.FenceCoordinator(name+".fenced", 0)
			stuck.Add(name+".fenced", 0)
			stuck.Commit()
			require.EqualValues(i, doomed, stuck.AwaitState("PrepareCommit"))
			i.firing("KafkaTxnHanging")
			i.firing("KafkaTxnCoordinatorStuck")
		},
		during: func(i incident) {
			i.restartIf(when == restarted)
			time.Sleep(resolving)
			for _, alertname := range []string{"KafkaTxnLate", "KafkaTxnHanging", "KafkaTxnCoordinatorStuck"} {
				i.requireStanding("alertname", alertname)
			}
		},
	}
}
