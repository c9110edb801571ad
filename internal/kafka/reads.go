package kafka

import "github.com/twmb/franz-go/pkg/kmsg"

type versionRange struct{ min, max int16 }

// reads is the allow-list: no other request leaves the exporter, but for the SASL exchange.
// It must never hold FindCoordinator, which creates topics.
var reads = map[kmsg.Key]versionRange{
	kmsg.ApiVersions:          {0, 0},  // kafka-go sends it on each new connection
	kmsg.Metadata:             {4, 12}, // before v4 it can create topics
	kmsg.ListOffsets:          {2, 9},  // v2 added the isolation level
	kmsg.DescribeProducers:    {0, 0},
	kmsg.ListTransactions:     {0, 0},
	kmsg.DescribeTransactions: {0, 0},
	kmsg.DescribeACLs:         {1, 3}, // only to learn whether there is an authorizer
	kmsg.DescribeConfigs:      {1, 4},
	kmsg.ListGroups:           {0, 5},
	kmsg.OffsetFetch:          {2, 8}, // v2 added "all topics"

	kmsg.DescribeGroups:            {0, 5},
	kmsg.ConsumerGroupDescribe:     {0, 1},
	kmsg.StreamsGroupDescribe:      {0, 0},
	kmsg.ShareGroupDescribe:        {1, 1},
	kmsg.DescribeShareGroupOffsets: {1, 1}, // v1 added the lag
}
