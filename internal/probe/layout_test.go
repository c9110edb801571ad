package probe

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// refresh takes topics from the wire to the layout.
func refresh(t *testing.T, c *cluster, topics []kmsg.MetadataResponseTopic) *snapshot.Layout {
	q := &allTopicsRequest{kmsg.MetadataRequest{Version: 12}, c.metadata.known()}
	reply := q.ResponseKind().(*allTopicsReply)
	require.NoError(t, reply.ReadFrom((&kmsg.MetadataResponse{Version: 12, Topics: topics}).AppendTo(nil)))
	c.adoptTopics(reply.topics, nil)
	return c.metadata.layout
}

func TestALayoutLastsUntilATopicChanges(t *testing.T) {
	watch := func(name string) bool { return name != "topic-0" }
	random, c := rand.New(rand.NewPCG(1, 2)), newCluster(nil, nil, watch)
	var topics []kmsg.MetadataResponseTopic
	for n := range 1000 {
		former, changed := c.metadata.known(), ""
		before := slices.Clone(former.Placements)
		switch choice, at := random.IntN(7), random.IntN(max(len(topics), 1)); {
		case len(topics) < 3 || choice == 0:
			changed = fmt.Sprint("topic-", n)
			topics = append(topics, kmsg.MetadataResponseTopic{Topic: &changed, TopicID: [16]byte{1}, Partitions: make([]kmsg.MetadataResponseTopicPartition, 1)})
		case choice == 1:
			changed = *topics[at].Topic
			topics = slices.Delete(topics, at, at+1)
		case choice == 2:
			changed = *topics[at].Topic
			topics[at].TopicID[1]++
		case choice == 3:
			changed = *topics[at].Topic
			topics[at].Partitions[0].LeaderEpoch++
		case choice == 4:
			changed = *topics[at].Topic
			topics[at].Partitions[0].Replicas = []int32{int32(n)}
		case choice == 5:
			changed = *topics[at].Topic
			topics[at].Partitions = append(topics[at].Partitions, kmsg.MetadataResponseTopicPartition{Partition: int32(len(topics[at].Partitions))})
		}
		random.Shuffle(len(topics), func(a, b int) { topics[a], topics[b] = topics[b], topics[a] })

		layout := refresh(t, c, topics)
		require.Equal(t, refresh(t, newCluster(nil, nil, watch), topics), layout, "the same as with no memory")
		require.Equal(t, before, former.Placements, "snapshots share it")
		require.Equal(t, n == 0 || changed != "" && watch(changed), layout != former, "step %d", n)
	}
}
