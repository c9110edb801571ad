package diagnosis

import (
	"fmt"
	"testing"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// BenchmarkGroups has 5,000 groups on a fifth of 10,000 partitions, at rest and a scrape behind.
func BenchmarkGroups(b *testing.B) {
	const topics, partitions, groups = 500, 20, 5000
	for name, growth := range map[string]int64{"idle": 0, "busy": 100} {
		b.Run(name, func(b *testing.B) {
			snap := &snapshot.Snapshot{Layout: &snapshot.Layout{}, Offsets: make([]snapshot.Offsets, topics*partitions)}
			for n := range topics {
				snap.Layout.Add(fmt.Sprint("topic-", n), [16]byte{}, make([]snapshot.Placement, partitions))
			}
			commits := make([]snapshot.Commit, partitions)
			for n := range groups {
				snap.Groups = append(snap.Groups, snapshot.Group{
					Name: fmt.Sprint("group-", n), Read: true, Topics: []snapshot.GroupTopic{{Topic: fmt.Sprint("topic-", n%100*5), Commits: commits}},
				})
			}
			d, end := New(Options{Throughput: true, Freshness: true, DirtyReaders: true}), int64(0)
			d.followTopics(snap)
			b.ReportAllocs()
			for b.Loop() {
				for p := range commits {
					commits[p] = snapshot.Commit{Partition: int32(p), Offset: end}
				}
				end += growth
				for i := range snap.Offsets {
					snap.Offsets[i] = snapshot.Offsets{LSO: end, HW: end, LEO: end, Readable: true}
				}
				d.now, d.report = d.now.Add(5*time.Second), &Report{Interval: 5 * time.Second}
				d.reportGroups(snap)
			}
		})
	}
}
