package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

var transactionMetrics catalog

func transactionGauge(name, help string, more ...string) metric {
	return transactionMetrics.gauge("transaction_"+name, help, append([]string{"transactional_id", "application"}, more...)...)
}

var (
	openTransactions  = transactionMetrics.gauge("open_transactions", "Open transactions that the coordinators showed.", "state")
	oldestTransaction = transactionMetrics.gauge("oldest_transaction_age_seconds", "Age of the oldest open transaction; 0 if the coordinators showed none.")
	listingPause      = transactionMetrics.gauge("listing_pause_seconds", "The least time between listings of transactions, on the broker where they cost most.")

	transactionInfo = transactionGauge("info", "The transaction's last known state, and one of its partitions.", "state", "topic", "partition")
	age             = transactionGauge("age_seconds", "Time since the transaction began.")
	verifiedAge     = transactionGauge("verified_age_seconds", "The age, leaving out time from unverified clocks and outages.")
	timeout         = transactionGauge("timeout_seconds", "The age at which the coordinator aborts the transaction.")
	deadline        = transactionGauge("deadline_timestamp_seconds", "When the coordinator aborts the transaction.")
	coordinatorInfo = transactionGauge("coordinator_info", "Present while a coordinator shows the transaction: its partition of the state log.", "state_partition")
	clientInfo      = transactionGauge("client_info", "The framework that the id shows.", "client")
	timeoutRatio    = transactionGauge("timeout_ratio", "Age divided by timeout.")
	idle            = transactionGauge("idle_seconds", "Time since the transaction was last seen to write.")
	behindPause     = transactionGauge("behind_pause_seconds", "Present while the transaction is silent behind another blocker: for how long.")
	completing      = transactionGauge("completing_seconds", "Time since the transaction was first seen in a Prepare state.")
)

// Transactions collects what the coordinators showed.
type Transactions struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Transactions) Describe(ch chan<- *prometheus.Desc) { transactionMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Transactions) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Transactions) collect(emit *emitter) {
	open := map[snapshot.State]int{}
	var oldest time.Duration
	for _, txn := range c.report.Transactions {
		if txn.Seen {
			open[txn.State]++
			oldest = max(oldest, txn.Age)
		}
		if txn.Detail == diagnosis.Detailed || txn.Detail == diagnosis.Traced {
			traceTransaction(emit, txn)
		}
		if txn.Detail == diagnosis.Detailed {
			detailTransaction(emit, txn)
		}
	}
	emit.duration(listingPause, c.report.Coverage.ListingPause)
	if c.report.Coverage.Listed {
		emit.duration(oldestTransaction, oldest)
		for _, state := range snapshot.OpenStates {
			emit.value(openTransactions, float64(open[state]), string(state))
		}
	}
}

// traceTransaction emits what tells the rules that the transaction goes on.
func traceTransaction(emit *emitter, txn diagnosis.Transaction) {
	emit.duration(age, txn.Age, txn.ID, txn.Application)
	emit.presentIf(txn.Seen, coordinatorInfo, txn.ID, txn.Application, numberIfKnown(txn.StatePartition))
}

func detailTransaction(emit *emitter, txn diagnosis.Transaction) {
	id, application := txn.ID, txn.Application
	emit.duration(verifiedAge, txn.Verified, id, application)
	emit.duration(timeout, txn.Timeout, id, application)
	emit.value(deadline, float64(txn.Deadline.Unix()), id, application)
	emit.value(timeoutRatio, ratio(txn.Ratio()), id, application)
	emit.durationIfKnown(idle, txn.Idle, id, application)
	emit.durationIfKnown(behindPause, txn.BehindPause, id, application)
	emit.durationIfKnown(completing, txn.Completing, id, application)
	emit.presentIf(txn.Client != "", clientInfo, id, application, string(txn.Client))
	var partition string
	if txn.Anchor.Known {
		partition = number(txn.Anchor.Value.Number)
	}
	emit.value(transactionInfo, 1, id, application, string(txn.State), txn.Anchor.Value.Topic, partition)
}
