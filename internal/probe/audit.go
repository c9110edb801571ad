package probe

import (
	"errors"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// surveySize is how many partitions one audit asks for their producers. That takes each one's append lock.
const surveySize = 1000

var errNoTopicWatched = errors.New("--topic.filter and --topic.exclude leave no topic to watch")

// audit is what is read on a slow cadence. Its results stand until the next one.
type audit struct {
	at           time.Time
	problems     problemSet
	settings     []snapshot.Setting
	unreadTopics map[string]bool // DescribeProducers is refused there
	surveyed     int             // where the survey goes on
}

// runAudit finds the missing ACLs before an incident does, and reads the settings.
func (r *round) runAudit() {
	a := &r.audit
	if len(r.snap.Layout.Topics) == 0 {
		r.sideStep(true, snapshot.CollectOffsets, r.explainNoTopics)
	}
	if time.Since(a.at) >= r.AuditInterval && len(answering(r.members())) > 0 {
		others := r.problems
		r.problems, a.unreadTopics = problemSet{}, map[string]bool{}
		r.sideStep(true, snapshot.CollectProducers, r.surveyProducers)
		r.sideStep(true, snapshot.CollectTransactions, func() {
			if b := r.anyBroker(); b != nil {
				r.mayDescribe(b, []string{madeUpID()}, kerr.TransactionalIDAuthorizationFailed)
			}
		})
		r.sideStep(true, snapshot.CollectHangProof, func() {
			if b := r.anyBroker(); b != nil && r.allIDsVisible() && r.metadata.stateLog == nil {
				r.lookUp(b, snapshot.StateTopic)
			}
		})
		r.sideStep(r.Groups, snapshot.CollectGroups, r.checkGroupAccess)
		r.sideStep(r.Settings, snapshot.CollectSettings, r.readSettings)
		maps.Copy(others, r.problems)
		for p := range maps.Clone(r.problems) {
			if p.Reason != snapshot.Failed {
				continue
			}
			// A check that failed has disproved nothing. The failure itself counts
			// once, because the collector's own steps say whether it lasts.
			for earlier := range a.problems {
				if earlier.Collector == p.Collector && earlier.Reason != snapshot.Failed {
					r.problems[earlier] = struct{}{}
				}
			}
			if p.Collector != snapshot.CollectSettings {
				delete(r.problems, p)
			}
		}
		a.at, a.problems, r.problems = time.Now(), r.problems, others
	}
	maps.Copy(r.problems, a.problems)
	r.snap.Settings = a.settings
}

// explainNoTopics tells an empty cluster from one whose topics are hidden or filtered out.
func (r *round) explainNoTopics() {
	if r.metadata.topics > 0 {
		r.note(nil, errNoTopicWatched)
	} else if b := r.anyBroker(); b != nil {
		r.lookUp(b, madeUpID())
	}
}

// surveyProducers goes round the partitions, to find transactions that are too rare to be caught open.
func (r *round) surveyProducers() {
	var window []snapshot.Index
	total := len(r.snap.Offsets)
	for range min(surveySize, total) {
		r.audit.surveyed = (r.audit.surveyed + 1) % total
		if r.snap.Offsets[r.audit.surveyed].Readable {
			window = append(window, snapshot.Index(r.audit.surveyed))
		}
	}
	r.describeProducers(window, nil)
}

// checkGroupAccess fetches a made-up group, because a listing hides groups in silence. Nothing is created.
func (r *round) checkGroupAccess() {
	b := r.anyBroker()
	if b == nil {
		return
	}
	r.fetchOffsets(b, []kmsg.OffsetFetchRequestGroup{{Group: madeUpID()}}, false, func(group *kmsg.OffsetFetchResponseGroup) {
		if err := kerr.ErrorForCode(group.ErrorCode); errors.Is(err, kerr.GroupAuthorizationFailed) {
			r.note(nil, err)
		}
	})
}
