package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// surveySize is the most partitions that one audit asks for their producers.
const surveySize = 1000

// auditor finds the missing ACLs before an incident does, and reads the settings. Its results stand until the next audit.
type auditor struct {
	cluster   *cluster
	producers *producerReader

	at       time.Time
	standing map[snapshot.Collector][]snapshot.Problem
	access   snapshot.Access
	settings settingsReader
	surveyed int // where the survey goes on
}

func (a *auditor) audit(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus, interval time.Duration) (problems []snapshot.Problem) {
	if time.Since(a.at) >= interval && len(answering(a.cluster.members)) > 0 {
		for _, s := range []step{
			{snapshot.CollectProducers, a.surveyProducers, true},
			{snapshot.CollectTransactions, a.checkIDAccess, true},
			{snapshot.CollectHangProof, a.checkProofAccess, true},
			{snapshot.CollectGroups, a.checkGroupAccess, true},
			{snapshot.CollectSettings, a.settings.read, true},
		} {
			found := s.run(ctx, snap, focus)
			a.keep(s.collector, found)
			problems = append(problems, found...)
		}
		a.at = time.Now()
	}
	for _, standing := range a.standing {
		problems = append(problems, standing...)
	}
	snap.Access, snap.Settings, snap.MaxTransactionTimeout = a.access, a.settings.values, a.settings.maxTransactionTimeout
	snap.Access.NoAuthorizer = a.cluster.lacksAuthorizer()
	snap.Access.OldKafka = slices.ContainsFunc(answering(a.cluster.members), func(b *broker) bool {
		_, served := b.Version(kmsg.DescribeTransactions.Int16())
		return !served
	})
	return problems
}

// keep decides what stands until the next audit. A check that failed has disproved nothing. The failure itself
// counts once, because the collector's other steps say whether it lasts; only the settings have no others.
func (a *auditor) keep(collector snapshot.Collector, found []snapshot.Problem) {
	failed := func(p snapshot.Problem) bool { return !p.Lasting() }
	standing := slices.Clone(found)
	if slices.ContainsFunc(found, failed) {
		standing = append(standing, slices.DeleteFunc(a.standing[collector], failed)...)
	}
	if collector != snapshot.CollectSettings {
		standing = slices.DeleteFunc(standing, failed)
	}
	a.standing[collector] = distinct(standing)
}

// surveyProducers goes round the partitions that have changed since they were read, to find mixed producers, and
// transactions that are too rare to be caught open. If none that may be read has, the cheapest is, to see that access is still there.
func (a *auditor) surveyProducers(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	a.producers.tables.forgetDeleted(snap.Layout)
	var window []snapshot.Index
	var cheapest *queued
	onlyRefused := true
	for range snap.Offsets {
		a.surveyed = (a.surveyed + 1) % len(snap.Offsets)
		i, o := snapshot.Index(a.surveyed), snap.Offsets[a.surveyed]
		if !o.Readable {
			continue
		}
		topic, table := a.producers.tables.of(snap.Layout, i)
		// A table also changes when a producer expires, which can end a finding.
		if table.turn == 0 || table.leo != o.LEO || table.mixed || topic.refused {
			onlyRefused = onlyRefused && topic.refused
			if window = append(window, i); len(window) == surveySize {
				break
			}
		} else if cheapest == nil || table.count < cheapest.table.count {
			cheapest = &queued{want: want{index: i}, table: table}
		}
	}
	if onlyRefused && cheapest != nil {
		window = append(window, cheapest.index)
	}
	read, err := a.producers.describe(ctx, snap, wanting(needKinds, window))
	if len(read.described) > 0 || errors.Is(err, kerr.TopicAuthorizationFailed) {
		a.access.ProducersHidden = len(read.described) == 0
	}
	return err
}

// checkIDAccess describes the empty id, because a listing hides ids in silence. No grant on a prefix
// matches it, and a broker checks access before it finds the id invalid.
func (a *auditor) checkIDAccess(ctx context.Context, _ *snapshot.Snapshot, _ snapshot.Focus) error {
	b, err := a.cluster.anyBroker()
	if err != nil {
		return err
	}
	resp, err := ask[*kmsg.DescribeTransactionsResponse](ctx, b, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{""}})
	if err != nil {
		return b.blame(err)
	}
	a.access.IDsHidden = slices.ContainsFunc(resp.TransactionStates, func(state kmsg.DescribeTransactionsResponseTransactionState) bool {
		return state.ErrorCode == kerr.TransactionalIDAuthorizationFailed.Code
	})
	if a.access.IDsHidden {
		return kerr.TransactionalIDAuthorizationFailed
	}
	return nil
}

// checkProofAccess asks for the authorizers, and tells a hidden state log from a missing one.
func (a *auditor) checkProofAccess(ctx context.Context, _ *snapshot.Snapshot, _ snapshot.Focus) error {
	brokers := answering(a.cluster.members)
	_, err := fromEach(brokers, func(b *broker) (bool, error) { return b.lacksAuthorizer(ctx) })
	if a.cluster.metadata.stateLog != nil || len(brokers) == 0 {
		a.access.StateLogHidden = false
		return err
	}
	view, failed := lookUp(ctx, brokers[0], snapshot.StateTopic)
	if view == nil {
		return errors.Join(err, brokers[0].blame(failed))
	}
	a.access.StateLogHidden = errors.Is(failed, kerr.TopicAuthorizationFailed)
	return err
}

// checkGroupAccess fetches a made-up group, because a listing hides groups in silence. Nothing is created.
func (a *auditor) checkGroupAccess(ctx context.Context, _ *snapshot.Snapshot, _ snapshot.Focus) error {
	b, err := a.cluster.anyBroker()
	if err != nil {
		return err
	}
	var refusal error
	err = fetchCommits(ctx, b, []kmsg.OffsetFetchRequestGroup{{Group: madeUpName()}}, false, func(group *fetchedGroup) {
		if group.errorCode == kerr.GroupAuthorizationFailed.Code {
			refusal = kerr.GroupAuthorizationFailed
		}
	})
	return errors.Join(b.blame(err), refusal)
}
