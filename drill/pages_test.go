//go:build drill

package drill

import (
	"fmt"
	"regexp"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// deadline is when the coordinator will abort a producer's open transaction, by its own account.
func (i incident) deadline(producer *kafkatest.Producer) time.Time {
	i.Helper()
	producer.AwaitState("Ongoing")
	described, err := i.Admin.DescribeTransactions(i.Context(), producer.ID)
	require.NoError(i, err)
	txn := described[producer.ID]
	return time.UnixMilli(txn.StartTimestamp + int64(txn.TimeoutMillis))
}

func (i incident) requireOwner(text, application, id string) {
	i.Helper()
	require.Regexp(i, fmt.Sprintf(`(?m)^Owner: .*%s.*"%s"`, regexp.QuoteMeta(application), regexp.QuoteMeta(id)), text)
}

// requireDeadline allows for the text's whole seconds.
func (i incident) requireDeadline(text string, deadline time.Time) {
	i.Helper()
	clock := func(off time.Duration) string { return deadline.Add(off).UTC().Format(time.TimeOnly) }
	require.Regexp(i, fmt.Sprintf(`Broker aborts it at: .*(%s|%s|%s)`, clock(-time.Second), clock(0), clock(time.Second)), text)
}

// slackPage is the one page that an application of this lane has had in Slack.
func (i incident) slackPage(application string) message {
	i.Helper()
	pages := i.messages(i.lane + " " + application + " critical firing")
	require.Len(i, pages, 1, application)
	return pages[0]
}
