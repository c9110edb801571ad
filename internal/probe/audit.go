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
	problems     map[snapshot.Problem]struct{}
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
		r.problems, a.unreadTopics = map[snapshot.Problem]struct{}{}, map[string]bool{}
		r.sideStep(true, snapshot.CollectProducers, r.surveyProducers)
		r.sideStep(true, snapshot.CollectTransactions, func() {
			if b := r.anyBroker(); b != nil {
				r.mayDescribe(b, []string{madeUpID()}, kerr.TransactionalIDAuthorizationFailed)
			}
		})
		r.sideStep(true, snapshot.CollectHangProof, func() {
			if r.allIDsVisible() && r.metadata.stateLog == nil {
				r.lookUp(snapshot.StateTopic)
			}
		})
		r.sideStep(r.Groups, snapshot.CollectGroups, r.checkGroupAccess)
		r.sideStep(r.Settings, snapshot.CollectSettings, r.readSettings)
		// A passing failure of the main job counts once. Its own steps say whether it lasts.
		maps.Copy(others, r.problems)
		maps.DeleteFunc(r.problems, func(p snapshot.Problem, _ struct{}) bool {
			return p.Reason == snapshot.Failed && p.Collector != snapshot.CollectSettings
		})
		a.at, a.problems, r.problems = time.Now(), r.problems, others
	}
	maps.Copy(r.problems, a.problems)
	r.snap.Settings = a.settings
}

// explainNoTopics tells an empty cluster from one whose topics are hidden or filtered out.
func (r *round) explainNoTopics() {
	if r.metadata.topics > 0 {
		r.note(nil, errNoTopicWatched)
	} else {
		r.lookUp(madeUpID())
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
