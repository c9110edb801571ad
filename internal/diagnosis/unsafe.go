package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// The findings that are no setting of the brokers or of a topic.
const (
	// MixedProducers: transactional and plain producers share a partition.
	MixedProducers = "mixed_producers"
	// TimeoutSetting: an application's transactions usually last over half their timeout.
	TimeoutSetting = "transaction.timeout.ms"
)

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
	for _, app := range d.report.Applications {
		if app.Active && 2*app.Usual.Duration > app.Timeout {
			d.report.Unsafe = append(d.report.Unsafe, Unsafe{Setting: TimeoutSetting, Application: app.Name})
		}
	}
	for name, topic := range d.topics {
		if topic.transactional && d.now.Sub(topic.mixedAt) < findingLife {
			d.report.Unsafe = append(d.report.Unsafe, Unsafe{Setting: MixedProducers, Topic: name})
		}
	}
}
