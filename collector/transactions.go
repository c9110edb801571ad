package collector

import (
	"math"
	"time"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

func transactionGauge(name, help string, more ...string) *metric {
	return gauge("transaction_"+name, help, append([]string{"transactional_id"}, more...)...)
}

var (
	openTransactions  = gauge("open_transactions", "Open transactions that the coordinators showed.", "state")
	oldestTransaction = gauge("oldest_transaction_age_seconds", "Age of the oldest open transaction; 0 if the coordinators showed none.")
	listingPause      = gauge("listing_pause_seconds", "The least time between listings of transactions; above 0 when listing is costly for the brokers.")

	transactionInfo = transactionGauge("info", "The transaction's last known state, and one of its partitions.", "state", "topic", "partition")
	age             = transactionGauge("age_seconds", "Time since the transaction began.")
	verifiedAge     = transactionGauge("verified_age_seconds", "The part of the age that rests on no unchecked clock and no blind spell.")
	timeout         = transactionGauge("timeout_seconds", "The age at which the coordinator aborts the transaction.")
	timeoutRatio    = transactionGauge("timeout_ratio", "Age divided by timeout.")
	idle            = transactionGauge("idle_seconds", "Time since the transaction was last seen to write.")
	completing      = transactionGauge("completing_seconds", "Time since the transaction was first seen in a Prepare state.")
)

func (c *Collector) renderTransactions(p *page, snap *snapshot.Snapshot, report *diagnosis.Report) {
	open := map[snapshot.State]int{}
	var oldest time.Duration
	shown := 0
	for _, txn := range report.Transactions {
		if txn.Seen {
			open[txn.State]++
			oldest = max(oldest, txn.Age)
		}
		if txn.Watched && (txn.Notable || c.AllTransactions) {
			p.capped = shown >= c.DetailLimit
			renderTransaction(p, txn)
			shown++
		}
	}
	p.capped = false
	p.duration(listingPause, snap.Coordinators.ListingPause)
	if snap.Coordinators.Answered {
		p.duration(oldestTransaction, oldest)
		for _, state := range snapshot.OpenStates {
			p.add(openTransactions, float64(open[state]), string(state))
		}
	}
}

func renderTransaction(p *page, txn diagnosis.Transaction) {
	p.duration(age, txn.Age, txn.ID)
	p.duration(verifiedAge, txn.Verified, txn.ID)
	p.duration(timeout, txn.Timeout, txn.ID)
	p.add(timeoutRatio, math.Round(txn.Ratio()*1e6)/1e6, txn.ID)
	p.seconds(idle, txn.Idle, txn.ID)
	p.seconds(completing, txn.Completing, txn.ID)
	var partition string
	if txn.Anchor.Known {
		partition = number(txn.Anchor.Value.Number)
	}
	p.add(transactionInfo, 1, txn.ID, string(txn.State), txn.Anchor.Value.Topic, partition)
}
