package engine

import (
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

// quietBeforeCleared keeps a problem that comes and goes from filling the log.
const quietBeforeCleared = time.Minute

// eventLog logs what has changed from one report to the next.
type eventLog struct {
	logger   log.Logger
	reached  bool
	lastSeen map[snapshot.Problem]time.Time
}

func newEventLog(logger log.Logger) eventLog {
	return eventLog{logger: logger, lastSeen: map[snapshot.Problem]time.Time{}}
}

func (l *eventLog) write(report *diagnosis.Report, now time.Time) {
	if c := report.Coverage; c.Reached && !l.reached {
		l.reached = true
		_ = level.Info(l.logger).Log("msg", "Watching cluster", "cluster_id", c.ClusterID, "brokers", len(c.Brokers), "partitions", c.Partitions)
	}
	l.writeProblems(report.Coverage.Problems, now)
	for _, hold := range report.Ended {
		_ = level.Info(withHold(l.logger, hold.Partition, hold.Blocker, hold.Duration)).Log("msg", "Late hold ended", "outcome", hold.Outcome)
	}
	for _, hold := range report.BecameLate {
		line := []any{"msg", "Hold is late", "cause", hold.Cause}
		if hold.Doubt != "" {
			line = append(line, "not_proven_hanging", hold.Doubt)
		}
		_ = level.Warn(withHold(l.logger, hold.Partition, hold.Blocker, hold.Duration)).Log(line...)
	}
}

func withHold(logger log.Logger, p snapshot.Partition, blocker diagnosis.Blocker, held time.Duration) log.Logger {
	logger = log.WithSuffix(logger, "topic", p.Topic, "partition", p.Number, "held", held.Round(time.Millisecond),
		"application", blocker.Application, "transactional_id", blocker.TransactionalID)
	if producer := blocker.Producer; producer.Known {
		return log.WithSuffix(logger, "producer_id", producer.Value.ID, "start_offset", producer.Value.StartOffset)
	}
	return logger
}

// writeProblems logs each cause once when it appears, and once when it has gone.
func (l *eventLog) writeProblems(problems []snapshot.Problem, now time.Time) {
	for _, problem := range problems {
		if _, logged := l.lastSeen[problem]; !logged {
			writeProblem(level.Warn(l.logger), "Cannot see", problem)
		}
		l.lastSeen[problem] = now
	}
	for problem, seen := range l.lastSeen {
		if now.Sub(seen) >= quietBeforeCleared {
			writeProblem(level.Info(l.logger), "Cleared", problem)
			delete(l.lastSeen, problem)
		}
	}
}

func writeProblem(logger log.Logger, msg string, problem snapshot.Problem) {
	if problem.Broker != snapshot.NoBroker {
		logger = log.With(logger, "broker", problem.Broker)
	}
	_ = logger.Log("msg", msg, "collector", problem.Collector, "reason", problem.Reason, "err", problem.Detail)
}
