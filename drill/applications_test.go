//go:build drill

package drill

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

var applications = strings.Fields(`audit billing cart-sync cdc-orders checkout click-sessions dedupe enricher fraud geo
	inventory ledger loader mailer pricing ranking refunds search-index shipping wordcount`)

// idTails are what Flink, Kafka Streams, Connect and a plain producer add to an application's name.
var idTails = []string{"-3-1077", "-7d0f3c1e-5b2a-4e8f-9c6d-1a2b3c4d5e6f-2", "-0", ""}

// They share a topic, fail three seconds apart on one to three partitions each, and time out.
func twentyApplications(i incident) {
	id := func(n int) string { return applications[n] + idTails[n%len(idTails)] }
	var deadlines []time.Time
	for n := range applications {
		first := int32(3 * n)
		producer := i.abandon(id(n), time.Minute, i.lane, []int32{first, first + 1, first + 2}[:1+n%3]...)
		deadlines = append(deadlines, i.deadline(producer))
		time.Sleep(3 * time.Second)
	}
	for n, application := range applications {
		i.requireOneOfEach("application", application)
		page := i.slackPage(application)
		require.Contains(i, page.Title, application)
		require.Contains(i, page.Title+page.Text, fmt.Sprint(1+n%3, " partition"))
		i.requireOwner(page.Text, application, id(n))
		i.requireDeadline(page.Text, deadlines[n])
	}
	i.awaitCalm(i, i.lane)
	require.Len(i, i.story(), 4*len(applications))
}
