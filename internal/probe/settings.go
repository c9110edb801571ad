package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const maxTimeoutSetting = "transaction.max.timeout.ms"

// settingsReader keeps the settings that transactions depend on, as they apply.
type settingsReader struct {
	cluster               *cluster
	values                []snapshot.Setting
	maxTransactionTimeout time.Duration
}

// read keeps the earlier values after a failure, so that a finding does not look fixed.
func (r *settingsReader) read(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	stateLog := r.cluster.metadata.stateLog
	names := []string{snapshot.PartitionVerification, maxTimeoutSetting}
	if stateLog == nil { // These say how the state log will be made; later they mean nothing.
		names = append(names, snapshot.StateLogReplicas, snapshot.StateLogMinISR)
	}
	ofBrokers, err := fromEach(r.cluster.members, func(b *broker) ([]snapshot.Setting, error) {
		return r.describe(ctx, b, snap.Layout, []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(b.id)), ConfigNames: names,
		}})
	})
	var timeouts []int
	settings := slices.DeleteFunc(slices.Concat(ofBrokers...), func(s snapshot.Setting) bool {
		if s.Name == maxTimeoutSetting {
			timeouts = append(timeouts, s.Number)
		}
		return s.Name == maxTimeoutSetting
	})
	if len(timeouts) > 0 && len(timeouts) == len(ofBrokers) {
		r.maxTransactionTimeout = time.Duration(slices.Max(timeouts)) * time.Millisecond
	}

	if resources, up := r.topicResources(snap, focus), answering(r.cluster.members); len(resources) > 0 && len(up) > 0 {
		ofTopics, failed := r.describe(ctx, up[0], snap.Layout, resources)
		settings, err = append(settings, ofTopics...), errors.Join(err, up[0].blame(failed))
	}
	if stateLog != nil {
		settings = append(settings, snapshot.Setting{Name: snapshot.StateLogReplicas, Number: fewestReplicas(stateLog)})
	}
	if slices.ContainsFunc(problemsOf(snapshot.CollectSettings, err), func(p snapshot.Problem) bool { return !p.Lasting() }) {
		settings = append(settings, r.values...)
	}
	r.values = lowest(settings)
	return err
}

func (r *settingsReader) describe(ctx context.Context, b *broker, layout *snapshot.Layout, resources []kmsg.DescribeConfigsRequestResource) (settings []snapshot.Setting, err error) {
	resp, err := ask[*kmsg.DescribeConfigsResponse](ctx, b, &kmsg.DescribeConfigsRequest{Resources: resources})
	if err != nil {
		return nil, err
	}
	var errs errorSet
	for _, resource := range resp.Resources {
		if resource.ErrorCode != kerr.UnknownTopicOrPartition.Code && errs.ok(resource.ErrorCode) {
			settings = append(settings, r.applied(layout, resource)...)
		}
	}
	return settings, errs.join()
}

func (r *settingsReader) topicResources(snap *snapshot.Snapshot, focus snapshot.Focus) (resources []kmsg.DescribeConfigsRequestResource) {
	topics := slices.Clone(focus.TransactionalTopics)
	for _, kinds := range snap.Producers {
		if kinds.Transactional {
			topics = append(topics, kinds.Topic)
		}
	}
	if r.cluster.metadata.stateLog != nil {
		topics = append(topics, snapshot.StateTopic)
	}
	slices.Sort(topics)
	for _, topic := range slices.Compact(topics) {
		resources = append(resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{snapshot.MinISR},
		})
	}
	return resources
}

func (r *settingsReader) applied(layout *snapshot.Layout, resource kmsg.DescribeConfigsResponseResource) (settings []snapshot.Setting) {
	for _, config := range resource.Configs {
		if config.Value == nil {
			continue
		}
		number, err := strconv.Atoi(*config.Value)
		if on, notSwitch := strconv.ParseBool(*config.Value); err != nil && notSwitch != nil {
			continue
		} else if on {
			number = 1
		}
		setting := snapshot.Setting{Name: config.Name, Number: number}
		// A topic cannot have more replicas in sync than it has.
		if topic, watched := layout.Topic(resource.ResourceName); resource.ResourceType == kmsg.ConfigResourceTypeTopic {
			switch {
			case config.Name != snapshot.MinISR:
				continue
			case resource.ResourceName == snapshot.StateTopic:
				setting = snapshot.Setting{Name: snapshot.StateLogMinISR, Number: min(number, fewestReplicas(r.cluster.metadata.stateLog))}
			case watched:
				setting.Topic, setting.Number = topic.Name, min(number, fewestReplicas(snapshot.Slice(layout.Placements, topic)))
			default:
				continue
			}
		}
		settings = append(settings, setting)
	}
	return settings
}

func fewestReplicas(placements []snapshot.Placement) (fewest int) {
	for n, p := range placements {
		if n == 0 || len(p.Replicas) < fewest {
			fewest = len(p.Replicas)
		}
	}
	return fewest
}

// lowest keeps the weakest value of each setting, which brokers can disagree on.
func lowest(settings []snapshot.Setting) []snapshot.Setting {
	slices.SortFunc(settings, func(a, b snapshot.Setting) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
	})
	return slices.CompactFunc(settings, func(a, b snapshot.Setting) bool { return a.Name == b.Name && a.Topic == b.Topic })
}
