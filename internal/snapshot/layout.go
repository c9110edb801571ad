package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"
)

// Kafka's own topics.
const (
	OffsetsTopic = "__consumer_offsets"
	StateTopic   = "__transaction_state"
)

// NoLeader is the leader of an offline partition.
const NoLeader = -1

// Partition names one partition.
type Partition struct {
	Topic  string
	Number int32
}

// Compare orders partitions by topic, then number.
func (p Partition) Compare(q Partition) int {
	return cmp.Or(strings.Compare(p.Topic, q.Topic), cmp.Compare(p.Number, q.Number))
}

// Index is a partition's position in a Layout's Placements and a Snapshot's Offsets.
type Index int32

// Topic is a watched topic. Its partitions are the Count indexes from First.
type Topic struct {
	Name  string
	ID    [16]byte // zero before Kafka 2.8
	First Index
	Count int32
}

// Placement is where a partition lives.
type Placement struct {
	Leader   int32
	Epoch    int32 // of the leader
	Replicas []int32
}

// Equal reports whether nothing has changed.
func (p Placement) Equal(q Placement) bool {
	return p.Leader == q.Leader && p.Epoch == q.Epoch && slices.Equal(p.Replicas, q.Replicas)
}

// Layout is the watched part of a cluster. Snapshots share it, so it never changes once built.
type Layout struct {
	Topics     []Topic
	Placements []Placement

	topicAt []int32 // by Index
	byName  map[string]int32
}

// NewLayout is empty, and has room for so many topics and partitions.
func NewLayout(topics, partitions int) *Layout {
	return &Layout{
		Topics: make([]Topic, 0, topics), Placements: make([]Placement, 0, partitions),
		topicAt: make([]int32, 0, partitions), byName: make(map[string]int32, topics),
	}
}

// Add appends a topic while the layout is being built.
func (l *Layout) Add(name string, id [16]byte, placements []Placement) {
	if l.byName == nil {
		l.byName = map[string]int32{}
	}
	position := int32(len(l.Topics))
	l.byName[name] = position
	l.Topics = append(l.Topics, Topic{Name: name, ID: id, First: Index(len(l.Placements)), Count: int32(len(placements))})
	l.Placements = append(l.Placements, placements...)
	for range placements {
		l.topicAt = append(l.topicAt, position)
	}
}

// Topic finds a watched topic.
func (l *Layout) Topic(name string) (Topic, bool) {
	position, ok := l.byName[name]
	if !ok {
		return Topic{}, false
	}
	return l.Topics[position], true
}

// Index finds a watched partition.
func (l *Layout) Index(p Partition) (Index, bool) {
	topic, _ := l.Topic(p.Topic)
	return topic.Index(p.Number)
}

// Indexes finds those of the partitions that are watched. It is quickest if each topic's stand together.
func (l *Layout) Indexes(partitions []Partition) []Index {
	found := make([]Index, 0, len(partitions))
	var topic Topic
	for _, p := range partitions {
		if p.Topic != topic.Name {
			topic, _ = l.Topic(p.Topic)
		}
		if i, ok := topic.Index(p.Number); ok {
			found = append(found, i)
		}
	}
	return found
}

// TopicAt is the topic of the partition at an index.
func (l *Layout) TopicAt(i Index) Topic { return l.Topics[l.topicAt[i]] }

// Partition names the partition at an index.
func (l *Layout) Partition(i Index) Partition {
	topic := l.TopicAt(i)
	return Partition{topic.Name, int32(i - topic.First)}
}

// Index finds one of the topic's partitions.
func (t Topic) Index(number int32) (Index, bool) {
	return t.First + Index(number), number >= 0 && number < t.Count
}

// Slice cuts the topic's part out of a slice that is ordered by Index.
func Slice[T any](all []T, t Topic) []T { return all[t.First : t.First+Index(t.Count)] }

// HomePartition is the partition of __consumer_offsets that holds a group, or of
// __transaction_state that holds an id. Kafka picks it by Java's hash of the name.
func HomePartition(name string, partitions int) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(name)) {
		hash = 31*hash + int32(unit)
	}
	return max(hash, -hash, 0) % int32(max(partitions, 1)) // Kafka's abs makes the lowest int 0.
}
