package probe

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
)

// A broker with an authorizer is seldom asked again: some log a stack trace for each DescribeAcls.
const authorizerRecheck = time.Hour

// authorizerCheck is a broker's last word on its authorizer. The zero value means that it was not asked.
type authorizerCheck struct {
	at   time.Time
	none bool
}

// lacksAuthorizer is true only if the broker says so now. What its ACLs are proves nothing, since policies can live outside Kafka.
func (b *broker) lacksAuthorizer(ctx context.Context) (bool, error) {
	if !b.authorizer.none && time.Since(b.authorizer.at) < authorizerRecheck {
		return false, nil
	}
	resp, err := ask[*kmsg.DescribeACLsResponse](ctx, b, &kmsg.DescribeACLsRequest{
		ResourceType: kmsg.ACLResourceTypeTransactionalId, ResourceName: new(madeUpName()), ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	})
	if err != nil && !errors.Is(err, kafka.ErrUnsupported) {
		return false, err
	}
	b.authorizer = authorizerCheck{at: time.Now(), none: err == nil && resp.ErrorCode == kerr.SecurityDisabled.Code}
	return b.authorizer.none, nil
}

// lacksAuthorizer goes by the last word of the brokers that have given one.
func (c *cluster) lacksAuthorizer() (none bool) {
	for _, b := range c.members {
		if !b.authorizer.at.IsZero() {
			if none = b.authorizer.none; !none {
				return false
			}
		}
	}
	return none
}
