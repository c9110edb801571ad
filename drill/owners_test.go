//go:build drill

package drill

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
)

// hideID hides the id that is named after the lane from the user "restricted", until the returned function is called.
func (i incident) hideID() (show func()) {
	deny := kadm.NewACLs().Deny("User:restricted").DenyHosts("*").TransactionalIDs(i.lane).Operations(kadm.OpDescribe).ResourcePatternType(kadm.ACLPatternLiteral)
	created, err := i.Admin.CreateACLs(i.Context(), deny)
	require.NoError(i, err)
	require.NoError(i, created[0].Err)
	time.Sleep(time.Second) // for the broker to apply it
	return func() {
		deleted, err := i.Admin.DeleteACLs(i.Context(), deny)
		require.NoError(i, err)
		require.Len(i, deleted[0].Deleted, 1)
	}
}

// standsThrough pages for a hold whose owner reads as before, and has a change make it read as after.
func (i incident) standsThrough(change func(), before, after string) {
	i.abandon(i.lane, maxTimeout, i.lane, 0)
	i.firing("KafkaTxnPartitionStalled", "application", before)
	change()
	i.await(i, 20*time.Second, fmt.Sprintf(`kafka_txn_partition_blocker_info{cluster=%q, application=%q}`, i.lane, after))
	time.Sleep(resolving)
	i.requireStanding()

	// The broker aborts it about now.
	for _, name := range []string{"KafkaTxnLate", "KafkaTxnPartitionStalled"} {
		i.awaitAlert("resolved", "alertname", name, "application", before)
	}
	i.resolved()
}

func ownerIsLearned(i incident) { i.standsThrough(i.hideID(), "", i.lane) }

// Only a restart makes an exporter forget an owner.
func ownerIsLost(i incident) {
	i.standsThrough(func() {
		exporter := i.exporter(i.lane, 0)
		exporter.Stop()
		i.hideID()
		exporter.Restart()
	}, i.lane, "")
}

func oneReplicaKnowsTheOwner(i incident) {
	i.hideID()
	i.abandon(i.lane, time.Minute, i.lane, 0)
	i.requireOneOfEach()
	i.firing("KafkaTxnPartitionStalled", "application", i.lane)
}
