package probe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// cluster is the brokers of one cluster, and its metadata.
type cluster struct {
	dial       func(addr, clusterID string) Conn
	watchTopic func(name string) bool

	id       string // empty until a server has named it
	servers  []*broker
	members  []*broker // by ascending id
	byID     map[int32]*broker
	metadata metadataCache
	last     lastOffsets
	spare    spareMemory
	budget   timeBudget
}

func newCluster(servers []string, dial func(addr, clusterID string) Conn, watchTopic func(string) bool) *cluster {
	c := &cluster{dial: dial, watchTopic: watchTopic}
	for _, addr := range servers {
		c.servers = append(c.servers, c.newBroker(snapshot.NoBroker, addr))
	}
	return c
}

func (c *cluster) newBroker(id int32, addr string) *broker {
	return &broker{Conn: c.dial(addr, c.id), id: id, addr: addr, budget: &c.budget}
}

func (c *cluster) close() {
	for _, b := range slices.Concat(c.servers, c.members) {
		b.Close()
	}
}

// connect pings the brokers and brings the metadata up to date. The configured servers are only asked if no member answers.
func (c *cluster) connect(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	c.pingMembers(ctx)
	sources := answering(c.members)
	if len(sources) < len(c.members) || len(sources) == 0 {
		c.metadata.outdate() // Partitions may have moved.
	}
	if len(sources) > 0 {
		return c.refreshIfDue(ctx, sources, focus)
	}

	ping(ctx, c.servers)
	snap.ServersMoved = !slices.ContainsFunc(c.servers, func(b *broker) bool { return !errors.As(b.down, new(kafka.OtherClusterError)) })
	err := c.refreshIfDue(ctx, ofCommonestCluster(answering(c.servers)), focus)
	if len(answering(c.servers)) == 0 {
		return errors.Join(err, whyDown(c.servers))
	}
	for _, server := range c.servers {
		server.Close()
	}
	return err
}

// pingMembers also notices that a coordinator has moved, where no read of offsets would. A start time is only as good as its coordinator's clock.
func (c *cluster) pingMembers(ctx context.Context) {
	known := c.metadata.stateLog
	if known == nil || c.watchTopic(snapshot.StateTopic) {
		ping(ctx, c.members)
		return
	}
	moved := func(p kmsg.MetadataResponseTopicPartition) bool {
		return p.Partition >= 0 && int(p.Partition) < len(known) && p.LeaderEpoch > known[p.Partition].Epoch
	}
	for _, reply := range ping(ctx, c.members, snapshot.StateTopic) {
		if reply != nil && len(reply.Topics) == 1 && slices.ContainsFunc(reply.Topics[0].Partitions, moved) {
			c.metadata.outdate()
		}
	}
}

// ofCommonestCluster keeps one stale address among the servers from choosing the cluster at start. On a tie, the first wins.
func ofCommonestCluster(servers []*broker) []*broker {
	byCluster, commonest := map[string][]*broker{}, []*broker(nil)
	for _, b := range servers {
		byCluster[b.clusterID] = append(byCluster[b.clusterID], b)
	}
	for _, b := range servers {
		if len(byCluster[b.clusterID]) > len(commonest) {
			commonest = byCluster[b.clusterID]
		}
	}
	return commonest
}

// adoptID binds every later connection to the first cluster id that is seen.
func (c *cluster) adoptID(id string) {
	if c.id != "" || id == "" {
		return
	}
	c.id = id
	for _, b := range slices.Concat(c.servers, c.members) {
		b.Close()
		b.Conn = c.dial(b.addr, id)
	}
}

// adoptBrokers makes the members those that the metadata lists.
func (c *cluster) adoptBrokers(ctx context.Context, listed []kmsg.MetadataResponseBroker) {
	former := c.byID
	c.byID = make(map[int32]*broker, len(listed))
	var joined []*broker
	for _, entry := range listed {
		if entry.NodeID < 0 || c.byID[entry.NodeID] != nil {
			continue
		}
		addr := net.JoinHostPort(entry.Host, strconv.Itoa(int(entry.Port)))
		b := former[entry.NodeID]
		if b != nil && b.addr == addr {
			delete(former, entry.NodeID)
		} else {
			b = c.newBroker(entry.NodeID, addr)
			joined = append(joined, b)
		}
		c.byID[b.id] = b
	}
	for _, b := range former {
		b.Close()
	}
	c.members = slices.SortedFunc(maps.Values(c.byID), func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
	ping(ctx, joined)
}

// anyBroker is a member that still answers.
func (c *cluster) anyBroker() (*broker, error) {
	if up := answering(c.members); len(up) > 0 {
		return up[0], nil
	}
	return nil, errBrokerDown
}

// anyLeaderless reports whether one of these partitions has no leader among the members.
func (c *cluster) anyLeaderless(placements []snapshot.Placement) bool {
	return slices.ContainsFunc(placements, func(p snapshot.Placement) bool { return c.byID[p.Leader] == nil })
}
