package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// MixedProducers is the finding that transactional and plain producers share a partition.
const MixedProducers = "mixed_producers"

// safeFrom is the lowest safe value of each setting.
var safeFrom = map[string]int{
	snapshot.StateLogReplicas:      3,
	snapshot.StateLogMinISR:        2,
	snapshot.MinISR:                2,
	snapshot.PartitionVerification: 1,
}

func (d *Diagnoser) reportUnsafe(snap *snapshot.Snapshot) {
	if !snap.Enabled(snapshot.CollectSettings) {
		return
	}
	for _, setting := range snap.Settings {
		if setting.Number < safeFrom[setting.Name] {
			d.report.Unsafe = append(d.report.Unsafe, Unsafe{Setting: setting.Name, Topic: setting.Topic})
		}
	}
	for name, topic := range d.topics {
		if topic.transactional && d.now.Sub(topic.mixedAt) < findingLife {
			d.report.Unsafe = append(d.report.Unsafe, Unsafe{Setting: MixedProducers, Topic: name})
		}
	}
}
