package probe

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"kafka_txn_exporter/internal/snapshot"
)

// fromEach reads from the brokers in parallel. The results are in their order, and each error names its broker.
func fromEach[T any](brokers []*broker, read func(*broker) (T, error)) ([]T, error) {
	results, errs := make([]T, len(brokers)), make([]error, len(brokers))
	var reading sync.WaitGroup
	for n, b := range brokers {
		reading.Go(func() {
			result, err := read(b)
			results[n], errs[n] = result, b.blame(err)
		})
	}
	reading.Wait()
	return results, errors.Join(errs...)
}

// each is fromEach for reads that write to places of their own.
func each(brokers []*broker, read func(*broker) error) error {
	_, err := fromEach(brokers, func(b *broker) (struct{}, error) { return struct{}{}, read(b) })
	return err
}

// partitionsByBroker says whom to ask about which partitions, each list in ascending order.
type partitionsByBroker map[*broker][]snapshot.Index

func (p partitionsByBroker) brokers() []*broker { return slices.Collect(maps.Keys(p)) }

func (p partitionsByBroker) each(read func(*broker, []snapshot.Index) error) error {
	return each(p.brokers(), func(b *broker) error { return read(b, p[b]) })
}

// byLeader leaves out the partitions that have no leader.
func (c *cluster) byLeader(layout *snapshot.Layout, partitions []snapshot.Index) partitionsByBroker {
	slices.Sort(partitions)
	led := partitionsByBroker{}
	for _, i := range slices.Compact(partitions) {
		if leader := c.byID[layout.Placements[i].Leader]; leader != nil {
			led[leader] = append(led[leader], i)
		}
	}
	return led
}
