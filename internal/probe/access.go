package probe

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errIDsHidden = fmt.Errorf("some transactional ids are %w: grant Describe on all of them, and remove any Deny", errDenied)

// allIDsVisible checks that no ACL can hide a transactional id, which listings leave out in
// silence. Any ACL on an id can: with allow.everyone.if.no.acl.found, even an Allow for another.
func (r *round) allIDsVisible() bool {
	b := r.anyBroker()
	if b == nil {
		return false
	}
	resp, ok := ask[*kmsg.DescribeACLsResponse](r, b, &kmsg.DescribeACLsRequest{
		ResourceType: kmsg.ACLResourceTypeTransactionalId, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	})
	if !ok || resp.ErrorCode != kerr.SecurityDisabled.Code && !r.accept(nil, resp.ErrorCode) {
		return false
	}
	samples := []string{madeUpID()}
	for _, pattern := range resp.Resources {
		id := pattern.ResourceName
		if pattern.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed {
			id += madeUpID()
		}
		samples = append(samples, id)
	}
	return r.mayDescribe(b, samples, errIDsHidden)
}

func madeUpID() string { return "kafka_txn_exporter-probe-" + rand.Text() }

// mayDescribe relies on any broker checking access before it looks an id up. Nothing is created.
func (r *round) mayDescribe(b *broker, ids []string, refusal error) bool {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	resp, ok := ask[*kmsg.DescribeTransactionsResponse](r, b, &kmsg.DescribeTransactionsRequest{TransactionalIDs: ids})
	if !ok {
		return false
	}
	for _, state := range resp.TransactionStates {
		if state.ErrorCode == kerr.TransactionalIDAuthorizationFailed.Code {
			r.note(nil, refusal)
			return false
		}
	}
	return len(resp.TransactionStates) == len(ids)
}
