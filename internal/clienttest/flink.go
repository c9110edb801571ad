package clienttest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// FlinkJob writes four records a second through an exactly-once sink. Its name is the sink's id prefix.
type FlinkJob struct {
	App
	// Pooling reuses a few ids. Otherwise each checkpoint has new ones.
	Pooling     bool
	Parallelism int           // 2 if zero
	Interval    time.Duration // between checkpoints
	Timeout     time.Duration // 15 minutes if zero
	// KeepOneIn makes the source sparse, at random.
	KeepOneIn int
	// Every SlowEvery-th checkpoint stops the job for SlowBy.
	SlowEvery int
	SlowBy    time.Duration
	// CrashAfter fails the job that long after each start. Flink restarts it.
	CrashAfter time.Duration
}

// Flink is a Flink cluster in one process. It runs no jobs after a Restart.
type Flink struct {
	*Client
	commands io.Writer
}

// StartFlink starts a cluster and submits these jobs.
func StartFlink(t testing.TB, kafka *kafkatest.Stage, jobs ...FlinkJob) *Flink {
	f, command := &Flink{}, java(t, kafka, "flink", App{}, "Jobs")
	f.Client = start(t, kafka, func() *exec.Cmd {
		cmd := command()
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		f.commands = stdin
		return cmd
	})
	for _, job := range jobs {
		f.Submit(job)
	}
	return f
}

// Submit starts a job from the newest checkpoint or savepoint of its name, if there is one.
func (f *Flink) Submit(job FlinkJob) {
	f.t.Helper()
	naming := "INCREMENTING"
	if job.Pooling {
		naming = "POOLING"
	}
	f.do(fmt.Sprintf("submit %s topic=%s naming=%s parallelism=%d interval=%d timeout=%d keepOneIn=%d slowEvery=%d slowBy=%d crashAfter=%d",
		job.Name, job.Topic, naming, cmp.Or(job.Parallelism, 2), job.Interval.Milliseconds(), cmp.Or(job.Timeout, 15*time.Minute).Milliseconds(),
		cmp.Or(job.KeepOneIn, 1), job.SlowEvery, job.SlowBy.Milliseconds(), job.CrashAfter.Milliseconds()))
}

// Suspend stops a job cleanly, with a savepoint.
func (f *Flink) Suspend(job FlinkJob) {
	f.t.Helper()
	f.do("suspend " + job.Name)
}

var done = regexp.MustCompile(`(?m)^done$`)

func (f *Flink) do(command string) {
	f.t.Helper()
	answers := func() int { return len(done.FindAllString(f.Output(), -1)) }
	before := answers()
	_, err := fmt.Fprintln(f.commands, command)
	require.NoError(f.t, err)
	f.Await(func() error {
		if answers() == before {
			return errors.New("no answer to " + command)
		}
		return nil
	})
}
