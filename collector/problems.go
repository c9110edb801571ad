package collector

import (
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"kafka_txn_exporter/internal/snapshot"
)

// quietBeforeCleared keeps a problem that comes and goes from filling the log.
const quietBeforeCleared = time.Minute

// problemLog logs each cause once when it appears, and once when it has gone.
type problemLog struct {
	logger   log.Logger
	lastSeen map[snapshot.Problem]time.Time
}

func (l *problemLog) update(problems []snapshot.Problem, now time.Time) {
	if l.lastSeen == nil {
		l.lastSeen = map[snapshot.Problem]time.Time{}
	}
	for _, problem := range problems {
		if _, logged := l.lastSeen[problem]; !logged {
			l.log(level.Warn(l.logger), "Cannot see", problem)
		}
		l.lastSeen[problem] = now
	}
	for problem, seen := range l.lastSeen {
		if now.Sub(seen) >= quietBeforeCleared {
			l.log(level.Info(l.logger), "Cleared", problem)
			delete(l.lastSeen, problem)
		}
	}
}

func (*problemLog) log(logger log.Logger, msg string, problem snapshot.Problem) {
	if problem.Broker != snapshot.NoBroker {
		logger = log.With(logger, "broker", problem.Broker)
	}
	_ = logger.Log("msg", msg, "collector", problem.Collector, "reason", problem.Reason, "err", problem.Detail)
}
