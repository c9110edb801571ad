package kafkatest

import (
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A restarted broker's cleanup runs before those of the loads that began earlier.
func TestALoadStopsWithAWriteInFlightToADeadBroker(t *testing.T) {
	cluster := StartFake(t, 1, kfake.SeedTopics(1, "t"))
	var inFlight sync.WaitGroup
	inFlight.Add(2)
	for _, transactional := range []bool{true, false} {
		arrived := sync.OnceFunc(inFlight.Done)
		Answer(cluster, func(req *kmsg.ProduceRequest) kmsg.Response {
			if (req.TransactionID != nil) == transactional {
				arrived()
				cluster.Server.SleepControl(func() { <-t.Context().Done() })
			}
			return nil
		})
	}
	loads := []*Load{cluster.Run(Job{ID: "job", Topic: "t"}), cluster.RunPlain("t", 0)}
	inFlight.Wait()
	cluster.Server.Close()

	defer time.AfterFunc(time.Minute, func() { panic("a load does not stop") }).Stop()
	for _, load := range loads {
		load.Stop()
	}
}
