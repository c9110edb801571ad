package probe

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// readSettings reads the settings that transactions depend on, as they apply.
// After a failure the earlier values stand, so that a finding does not look fixed.
func (r *round) readSettings() {
	var settings []snapshot.Setting
	read := func(b *broker, resources []kmsg.DescribeConfigsRequestResource) {
		resp, ok := ask[*kmsg.DescribeConfigsResponse](r, b, &kmsg.DescribeConfigsRequest{Resources: resources})
		if !ok {
			return
		}
		for _, resource := range resp.Resources {
			if resource.ErrorCode != kerr.UnknownTopicOrPartition.Code && r.accept(nil, resource.ErrorCode) {
				r.locked(func() { settings = append(settings, r.applied(resource)...) })
			}
		}
	}
	each(r.members(), func(b *broker) {
		names := []string{snapshot.PartitionVerification}
		if r.metadata.stateLog == nil { // These say how the state log will be made; later they mean nothing.
			names = append(names, snapshot.StateLogReplicas, snapshot.StateLogMinISR)
		}
		read(b, []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(b.id)), ConfigNames: names,
		}})
	})
	if resources, b := r.topicResources(), r.anyBroker(); len(resources) > 0 && b != nil {
		read(b, resources)
	}
	if r.metadata.stateLog != nil {
		settings = append(settings, snapshot.Setting{Name: snapshot.StateLogReplicas, Number: fewestReplicas(r.metadata.stateLog)})
	}
	for problem := range r.problemsOf(snapshot.CollectSettings) {
		if problem.Reason == snapshot.Failed {
			settings = append(settings, r.audit.settings...)
			break
		}
	}
	r.audit.settings = lowest(settings)
}

func (r *round) topicResources() (resources []kmsg.DescribeConfigsRequestResource) {
	topics := slices.Clone(r.focus.TransactionalTopics)
	for _, kinds := range r.snap.Producers {
		if kinds.Transactional {
			topics = append(topics, kinds.Topic)
		}
	}
	if r.metadata.stateLog != nil {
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

func (r *round) applied(resource kmsg.DescribeConfigsResponseResource) (settings []snapshot.Setting) {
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
		if topic, watched := r.snap.Layout.Topic(resource.ResourceName); resource.ResourceType == kmsg.ConfigResourceTypeTopic {
			switch {
			case config.Name != snapshot.MinISR:
				continue
			case resource.ResourceName == snapshot.StateTopic:
				setting = snapshot.Setting{Name: snapshot.StateLogMinISR, Number: min(number, fewestReplicas(r.metadata.stateLog))}
			case watched:
				setting.Topic, setting.Number = topic.Name, min(number, fewestReplicas(snapshot.Slice(r.snap.Layout.Placements, topic)))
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
