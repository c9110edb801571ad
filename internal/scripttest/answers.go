package scripttest

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// node answers requests as one broker.
type node struct {
	*Cluster
	*Broker
	id int32
}

func (n node) answer(req kmsg.Request) kmsg.Response {
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		return n.metadata(req)
	case *kmsg.ListOffsetsRequest:
		return n.listOffsets(req)
	case *kmsg.DescribeProducersRequest:
		return n.describeProducers(req)
	case *kmsg.ListTransactionsRequest:
		return n.listTransactions(req)
	case *kmsg.DescribeTransactionsRequest:
		return n.describeTransactions(req)
	case *kmsg.DescribeACLsRequest:
		if n.Authorizer {
			return &kmsg.DescribeACLsResponse{} // Its policies live outside Kafka.
		}
		return &kmsg.DescribeACLsResponse{ErrorCode: kerr.SecurityDisabled.Code}
	case *kmsg.DescribeConfigsRequest:
		return &kmsg.DescribeConfigsResponse{Resources: []kmsg.DescribeConfigsResponseResource{{
			ResourceType: req.Resources[0].ResourceType,
			Configs:      []kmsg.DescribeConfigsResponseResourceConfig{{Name: "transaction.max.timeout.ms", Value: new(fmt.Sprint(n.MaxTimeout.Milliseconds()))}},
		}}}
	}
	panic("the scripted cluster does not serve " + kmsg.NameForKey(req.Key()))
}

func (n node) metadata(req *kmsg.MetadataRequest) kmsg.Response {
	resp := &kmsg.MetadataResponse{ClusterID: new(n.ID)}
	for id := range int32(len(n.Brokers)) {
		resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: id, Host: "broker", Port: id})
	}
	asked := req.Topics
	if asked == nil {
		asked = []kmsg.MetadataRequestTopic{{Topic: new(Topic)}, {Topic: new(snapshot.StateTopic)}}
	}
	for _, wanted := range asked {
		topic, count := kmsg.MetadataResponseTopic{Topic: wanted.Topic}, 0
		switch name := *wanted.Topic; {
		case name == Topic && n.HidesTopic:
			topic.ErrorCode = kerr.TopicAuthorizationFailed.Code
		case name == Topic:
			topic.TopicID[0], count = n.shows.topicID, len(n.Logs)
		case name == snapshot.StateTopic && !n.NoStateLog:
			count = len(n.Phases)
		default:
			topic.ErrorCode = kerr.UnknownTopicOrPartition.Code
		}
		for number := range int32(count) {
			p := n.shows.placements[snapshot.Partition{Topic: *topic.Topic, Number: number}]
			topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{
				Partition: number, Leader: p.leader, LeaderEpoch: p.epoch, Replicas: p.replicas, ISR: p.inSync,
			})
		}
		if req.Topics != nil || count > 0 {
			resp.Topics = append(resp.Topics, topic)
		}
	}
	return resp
}

// replica is the broker's own copy of a partition, or the error that it gives for it.
func (n node) replica(number int32) (Log, int16) {
	if n.HidesTopic {
		return Log{}, kerr.TopicAuthorizationFailed.Code
	}
	if !slices.Contains(n.acts.placements[Partition(int(number))].replicas, n.id) {
		return Log{}, kerr.NotLeaderForPartition.Code
	}
	if stale, behind := n.staleLogs[number]; behind {
		return stale, 0
	}
	return n.Logs[number], 0
}

func (n node) listOffsets(req *kmsg.ListOffsetsRequest) kmsg.Response {
	topic := kmsg.ListOffsetsResponseTopic{Topic: Topic}
	for _, asked := range req.Topics[0].Partitions {
		log, code := n.replica(asked.Partition)
		answer := kmsg.ListOffsetsResponseTopicPartition{Partition: asked.Partition, ErrorCode: code}
		switch placed := n.acts.placements[Partition(int(asked.Partition))]; {
		case code != 0:
		case asked.CurrentLeaderEpoch != placed.epoch:
			answer.ErrorCode = kerr.FencedLeaderEpoch.Code
		case req.ReplicaID == -2:
			answer.Offset = log.End
		case placed.leader != n.id:
			answer.ErrorCode = kerr.NotLeaderForPartition.Code
		case asked.Timestamp == -2:
			answer.Offset = log.Start
		case req.IsolationLevel == 1:
			answer.Offset = log.LSO()
		default:
			answer.Offset = log.End - log.Unreplicated
		}
		topic.Partitions = append(topic.Partitions, answer)
	}
	return &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{topic}}
}

// describeProducers makes no check of leadership, like Kafka.
func (n node) describeProducers(req *kmsg.DescribeProducersRequest) kmsg.Response {
	topic := kmsg.DescribeProducersResponseTopic{Topic: Topic}
	for _, number := range req.Topics[0].Partitions {
		log, code := n.replica(number)
		if n.ProducersHidden {
			log, code = Log{}, kerr.TopicAuthorizationFailed.Code
		}
		answer := kmsg.DescribeProducersResponseTopicPartition{Partition: number, ErrorCode: code}
		for n := range log.Finished {
			answer.ActiveProducers = append(answer.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
				ProducerID: int64(1<<40 + n), CurrentTxnStartOffset: snapshot.NotOpen,
			})
		}
		for _, open := range log.Open {
			answer.ActiveProducers = append(answer.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
				ProducerID: open.ID, LastSequence: open.Sequence, CurrentTxnStartOffset: open.StartOffset,
			})
		}
		topic.Partitions = append(topic.Partitions, answer)
	}
	return &kmsg.DescribeProducersResponse{Topics: []kmsg.DescribeProducersResponseTopic{topic}}
}

// loaded is what the broker has in memory for a partition of the state log, or the error that it gives for it.
func (n node) loaded(home int32) (map[string]Transaction, int16) {
	if stale, kept := n.staleTxns[home]; kept {
		return stale, 0
	}
	switch {
	case n.Leader(StatePartition(int(home))) != n.id, n.Phases[home] == Elected:
		return nil, kerr.NotCoordinator.Code
	case n.Phases[home] == Loading:
		return nil, kerr.CoordinatorLoadInProgress.Code
	case n.NoStateLog:
		return nil, 0
	case time.Now().Before(n.ForgetsUntil):
		ended := map[string]Transaction{}
		for id, txn := range n.Txns {
			ended[id] = Transaction{ProducerID: txn.ProducerID, State: snapshot.Empty}
		}
		return ended, 0
	}
	return n.Txns, 0
}

func (n node) listTransactions(req *kmsg.ListTransactionsRequest) kmsg.Response {
	resp := &kmsg.ListTransactionsResponse{}
	for home := range int32(len(n.Phases)) {
		txns, code := n.loaded(home)
		if code == kerr.CoordinatorLoadInProgress.Code {
			return &kmsg.ListTransactionsResponse{ErrorCode: code}
		}
		for _, id := range slices.Sorted(maps.Keys(txns)) {
			txn := txns[id]
			if n.home(id) == home && !n.HiddenIDs[id] &&
				(len(req.StateFilters) == 0 || slices.Contains(req.StateFilters, string(txn.State))) &&
				(len(req.ProducerIDFilters) == 0 || slices.Contains(req.ProducerIDFilters, txn.ProducerID)) {
				resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{TransactionalID: id, ProducerID: txn.ProducerID})
			}
		}
	}
	return resp
}

func (n node) describeTransactions(req *kmsg.DescribeTransactionsRequest) kmsg.Response {
	resp := &kmsg.DescribeTransactionsResponse{}
	for _, id := range req.TransactionalIDs {
		txns, code := n.loaded(n.home(id))
		state := kmsg.DescribeTransactionsResponseTransactionState{TransactionalID: id, ErrorCode: code}
		switch txn, found := txns[id]; {
		case n.HiddenIDs[id]:
			state.ErrorCode = kerr.TransactionalIDAuthorizationFailed.Code
		case code != 0:
		case !found:
			state.ErrorCode = kerr.TransactionalIDNotFound.Code
		default:
			state.ProducerID, state.ProducerEpoch, state.State = txn.ProducerID, txn.Epoch, string(txn.State)
			state.StartTimestamp, state.TimeoutMillis = txn.Start.UnixMilli(), int32(txn.Timeout.Milliseconds())
			if !n.HidesTopic {
				state.Topics = []kmsg.DescribeTransactionsResponseTransactionStateTopic{{Topic: Topic, Partitions: txn.Partitions}}
			}
		}
		resp.TransactionStates = append(resp.TransactionStates, state)
	}
	return resp
}
