package main

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

// row is one open transaction in the output of list. What is not known is left out.
type row struct {
	Cluster         string          `json:"cluster,omitempty"`
	Application     string          `json:"application,omitempty"`
	TransactionalID string          `json:"transactional_id,omitempty"`
	ProducerID      *int64          `json:"producer_id,omitempty"`
	Cause           diagnosis.Cause `json:"cause"`
	// NotProven says what keeps it from being called a hang.
	NotProven string `json:"not_proven_hanging,omitempty"`
	// Age is AtLeast that if no coordinator gave a start time.
	Age     float64 `json:"age_seconds"`
	AtLeast bool    `json:"age_is_lower_bound"`
	// Pause is 0 while it writes. Otherwise it is a lower bound: only this command's own collections count.
	Pause         *float64   `json:"pause_seconds,omitempty"`
	Deadline      time.Time  `json:"deadline,omitzero"`
	Partitions    []position `json:"partitions"`
	WaitingGroups []string   `json:"waiting_groups,omitempty"`

	timeoutUsed float64
}

// position is a transaction's place in one partition.
type position struct {
	Topic       string `json:"topic"`
	Partition   int32  `json:"partition"`
	StartOffset *int64 `json:"start_offset,omitempty"`
	// Blocks: it is the one at which consumers stop. Otherwise it is behind another, or has written nothing there.
	Blocks bool `json:"blocks"`
}

func (r *row) matches(opts config.ListOptions) bool {
	return opts.Application.MatchString(r.Application) && (len(r.Partitions) == 0 && opts.Topic.MatchString("") ||
		slices.ContainsFunc(r.Partitions, func(p position) bool { return opts.Topic.MatchString(p.Topic) }))
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

// rowsOf has a row for each transaction that a coordinator shows, and for each that only partitions do.
func rowsOf(earlier, report *diagnosis.Report, patterns []*regexp.Regexp) []*row {
	byID := make(map[string]*row, len(report.Transactions))
	for _, txn := range report.Transactions {
		if txn.Watched {
			byID[txn.ID] = rowOfTransaction(txn)
		}
	}
	// A transaction that ends between two requests is unexplained for a moment, but not in two collections.
	unexplained, lasting := unexplainedRows{}, map[snapshot.Partition][]snapshot.Producer{}
	for _, hold := range earlier.Holds {
		lasting[hold.Partition] = hold.Behind
	}
	for _, hold := range report.Holds {
		if r := byID[hold.Blocker.TransactionalID]; (r == nil || !r.block(hold)) && hold.Notable {
			unexplained.addBlocker(hold)
		}
		for _, producer := range hold.Behind {
			if slices.ContainsFunc(lasting[hold.Partition], producer.Same) {
				unexplained.addBehind(hold.Partition, producer)
			}
		}
	}

	rows := slices.AppendSeq(slices.AppendSeq([]*row{}, maps.Values(byID)), maps.Values(unexplained))
	for _, r := range rows {
		r.Application = diagnosis.ApplicationOf(r.TransactionalID, patterns) // The report's labels have a cap.
		slices.SortFunc(r.Partitions, comparePositions)
		r.WaitingGroups = slices.Compact(slices.Sorted(slices.Values(r.WaitingGroups)))
	}
	return rows
}

var worstCauses = []diagnosis.Cause{diagnosis.Replication, diagnosis.Unknown, diagnosis.Hanging}

func worstFirst(a, b *row) int {
	return cmp.Or(
		cmp.Compare(slices.Index(worstCauses, b.Cause), slices.Index(worstCauses, a.Cause)),
		cmp.Compare(b.timeoutUsed, a.timeoutUsed), cmp.Compare(b.Age, a.Age), cmp.Compare(a.TransactionalID, b.TransactionalID),
		slices.CompareFunc(a.Partitions, b.Partitions, comparePositions))
}

func comparePositions(a, b position) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

func rowOfTransaction(txn diagnosis.Transaction) *row {
	r := &row{
		TransactionalID: txn.ID, ProducerID: &txn.ProducerID, Cause: diagnosis.Ongoing,
		Age: seconds(txn.Age), Deadline: txn.Deadline.UTC().Truncate(time.Second), Partitions: []position{}, timeoutUsed: txn.Ratio(),
	}
	if txn.State.Completing() {
		r.Cause, r.Deadline = diagnosis.Completing, time.Time{}
	}
	if txn.Idle.Known {
		r.Pause = new(seconds(txn.Idle.Value))
	}
	for _, p := range txn.Partitions {
		r.Partitions = append(r.Partitions, position{Topic: p.Topic, Partition: p.Number})
	}
	slices.SortFunc(r.Partitions, comparePositions)
	return r
}

// block adds a hold to its transaction's row. It reports false if the transaction does not cover the partition.
func (r *row) block(hold *diagnosis.Hold) bool {
	n, covered := slices.BinarySearchFunc(r.Partitions, position{Topic: hold.Topic, Partition: hold.Number}, comparePositions)
	if !covered || hold.Cause == diagnosis.Hanging {
		return false
	}
	if r.Partitions[n] = positionOf(hold); hold.Cause == diagnosis.Replication {
		r.Cause = hold.Cause
	}
	r.WaitingGroups = append(r.WaitingGroups, hold.WaitingGroups...)
	return true
}

func positionOf(hold *diagnosis.Hold) position {
	p := position{Topic: hold.Topic, Partition: hold.Number, Blocks: true}
	if producer := hold.Blocker.Producer; producer.Known {
		p.StartOffset = &producer.Value.StartOffset
	}
	return p
}

// unexplainedRows keep apart what differs in its producer, its cause or, with no producer, its topic.
type unexplainedRows map[unexplainedKey]*row

type unexplainedKey struct {
	producerID diagnosis.Maybe[int64]
	cause      diagnosis.Cause
	topic      string
	behind     bool
}

func (u unexplainedRows) row(key unexplainedKey) *row {
	if u[key] == nil {
		if u[key] = (&row{Cause: key.cause, AtLeast: true}); key.producerID.Known {
			u[key].ProducerID = &key.producerID.Value
		}
	}
	return u[key]
}

func (u unexplainedRows) addBlocker(hold *diagnosis.Hold) {
	key := unexplainedKey{cause: hold.Cause, topic: hold.Topic}
	if producer := hold.Blocker.Producer; producer.Known {
		key.producerID, key.topic = diagnosis.Maybe[int64]{Value: producer.Value.ID, Known: true}, ""
	}
	r := u.row(key)
	r.TransactionalID, r.NotProven = hold.Blocker.TransactionalID, hold.Doubt
	r.Age = max(r.Age, seconds(hold.Duration))
	if key.producerID.Known && !hold.WritesHidden {
		r.Pause = new(seconds(hold.Pause.Value))
	}
	r.Partitions, r.WaitingGroups = append(r.Partitions, positionOf(hold)), append(r.WaitingGroups, hold.WaitingGroups...)
}

func (u unexplainedRows) addBehind(p snapshot.Partition, producer snapshot.Producer) {
	r := u.row(unexplainedKey{producerID: diagnosis.Maybe[int64]{Value: producer.ID, Known: true}, cause: diagnosis.Unknown, behind: true})
	r.NotProven, r.Age = "only the first open transaction of a partition is examined", seconds(listPause)
	r.Partitions = append(r.Partitions, position{Topic: p.Topic, Partition: p.Number, StartOffset: &producer.StartOffset})
}
