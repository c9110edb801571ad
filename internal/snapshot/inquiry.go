package snapshot

// Inquiry is what was read about the blockers that no listed transaction covers. It is empty in most
// collections. Its fields are in the order of reading, and whatever could not be read is left out.
type Inquiry struct {
	ViewsBefore map[int32]View // by broker
	Answers     map[int32]Answer
	// ProducersAfter are those of each partition, read again.
	ProducersAfter map[Index][]Producer
	// StillLed: the broker that was asked then answered as the leader, under the epoch in the Layout.
	StillLed   map[Index]bool
	ViewsAfter map[int32]View
}

// View is one broker's own metadata of the held topics and the state log, by topic.
type View map[string]TopicView

// TopicView is a topic in one broker's metadata.
type TopicView struct {
	ID         [16]byte
	Partitions []PartitionView
}

// PartitionView is a partition in one broker's metadata.
type PartitionView struct {
	Leader, Epoch int32
	InSync        []int32
}

// Answer is what one broker said about the blockers' producer ids, in the order of reading.
type Answer struct {
	NoAuthorizer bool
	// CoordinatesBefore are the partitions of the state log that it answered for as their coordinator.
	CoordinatesBefore []int32
	// Listed are the transactional ids that it has for those producer ids. It is nil if it gave no listing.
	Listed           map[int64]string
	Described        []Transaction
	CoordinatesAfter []int32
}

// Access is what the brokers serve and permit, as of the last audit.
type Access struct {
	OldKafka       bool // some broker cannot describe transactions
	NoAuthorizer   bool
	StateLogHidden bool
	IDsHidden      bool // there is no grant on all transactional ids
	// ProducersHidden: DescribeProducers was refused on every topic that was tried.
	ProducersHidden bool
}
