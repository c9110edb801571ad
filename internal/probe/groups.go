package probe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

var errOffsetsLogOffline = errors.New("a partition of " + snapshot.OffsetsTopic + " has no leader, so its groups cannot be seen")

// groupReader reads commits in every collection, and all else about groups only when it is due.
type groupReader struct {
	cluster   *cluster
	watch     func(name string) bool
	stability stabilityChecker
	tails     tailReader
	commits   *commitWatcher

	turn   int
	states map[string]*groupState
	listed []*groupState // in the order of the snapshot's groups

	routineAt       time.Time // when every live group was last described
	isolationDenied time.Time
}

// groupState lasts for as long as a group is listed.
type groupState struct {
	listing           kmsg.ListGroupsResponseGroup
	listedIn, readIn  int  // turns
	described, placed bool // its assignment is up to date; its log starts have been read once
	share             shareState
}

func newGroupReader(c *cluster, opts Options) *groupReader {
	return &groupReader{
		cluster: c, watch: opts.WatchGroup, states: map[string]*groupState{},
		stability: stabilityChecker{cluster: c}, tails: tailReader{cluster: c}, commits: newCommitWatcher(c),
	}
}

// readLast is for what needs the rest of the snapshot, or can wait on replication.
func (r *groupReader) readLast(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	routine := time.Since(r.routineAt) >= assignmentInterval
	if routine {
		r.routineAt = time.Now()
	}
	snap.CommitsAboveLSO = r.commits.sightings()
	r.commits.start(snap, focus.CommitWatches)
	return errors.Join(
		r.readShares(ctx, snap, routine),
		r.readAssignments(ctx, snap, focus.Assignments, routine),
		r.readLogStarts(ctx, snap, focus.LogStarts),
		r.stability.check(ctx, snap, focus),
		r.tails.read(ctx, snap, focus.Tails),
	)
}

// groupListing is one broker's watched groups.
type groupListing struct {
	entries []kmsg.ListGroupsResponseGroup
	groups  []snapshot.Group // in the same order
}

// read reads the commits of every watched group from the broker that lists it.
func (r *groupReader) read(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	listings, err := fromEach(r.cluster.members, func(b *broker) (*groupListing, error) { return r.readFrom(ctx, b) })
	r.turn++
	snap.Groups, r.listed = make([]snapshot.Group, 0, len(r.listed)), r.listed[:0]
	snap.GroupsWhole = !slices.Contains(listings, nil)
	for _, listing := range slices.DeleteFunc(listings, func(l *groupListing) bool { return l == nil }) {
		for n, group := range listing.groups {
			state := r.follow(listing.entries[n])
			// While a coordinator moves, two brokers can list a group. Only one reading counts.
			if group.Read = group.Read && state.readIn != r.turn; group.Read {
				state.readIn = r.turn
			}
			snap.Groups, r.listed = append(snap.Groups, group), append(r.listed, state)
		}
	}
	if len(r.states) > len(r.listed) {
		maps.DeleteFunc(r.states, func(_ string, state *groupState) bool { return state.listedIn != r.turn })
	}
	if r.cluster.anyLeaderless(r.cluster.metadata.offsetsLog) { // Its groups are missing from the listings with no error.
		snap.GroupsWhole = false
		return errors.Join(err, errOffsetsLogOffline)
	}
	return err
}

func (r *groupReader) follow(entry kmsg.ListGroupsResponseGroup) *groupState {
	state := r.states[entry.Group]
	if state == nil {
		state = &groupState{}
		r.states[entry.Group] = state
	}
	state.described = state.described && entry.GroupState == state.listing.GroupState
	state.listing, state.listedIn = entry, r.turn
	return state
}

// readFrom returns nil if the broker gives no listing.
func (r *groupReader) readFrom(ctx context.Context, b *broker) (*groupListing, error) {
	resp, err := ask[*kmsg.ListGroupsResponse](ctx, b, &kmsg.ListGroupsRequest{})
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return nil, err
	}
	listing := &groupListing{entries: resp.Groups[:0], groups: make([]snapshot.Group, 0, len(resp.Groups))}
	places := make(map[string]int, len(resp.Groups))
	wanted := make([]kmsg.OffsetFetchRequestGroup, 0, len(resp.Groups))
	for _, entry := range resp.Groups {
		if _, repeated := places[entry.Group]; repeated || !r.watch(entry.Group) {
			continue
		}
		group := snapshot.Group{
			Name: entry.Group, Coordinator: b.id, Share: entry.GroupType == shareGroup, HasMembers: entry.GroupState != "Empty" && entry.GroupState != "",
		}
		places[group.Name] = len(listing.groups)
		listing.entries, listing.groups = append(listing.entries, entry), append(listing.groups, group)
		if !group.Share { // Those keep no offsets of this kind.
			wanted = append(wanted, kmsg.OffsetFetchRequestGroup{Group: group.Name})
		}
	}
	var errs errorSet
	err = fetchCommits(ctx, b, wanted, false, func(fetched *fetchedGroup) {
		if n, asked := places[fetched.name]; asked && fetched.errorCode != kerr.GroupIDNotFound.Code && errs.ok(fetched.errorCode) {
			listing.groups[n].Read, listing.groups[n].Topics = true, fetched.topics
		}
	})
	return listing, errors.Join(err, errs.join())
}

// byCoordinator gathers the groups that due picks.
func (r *groupReader) byCoordinator(snap *snapshot.Snapshot, due func(*snapshot.Group, *groupState) bool) groupsByBroker {
	wanted := groupsByBroker{}
	for n, state := range r.listed {
		if group := &snap.Groups[n]; due(group, state) {
			wanted.add(r.cluster.byID[group.Coordinator], group)
		}
	}
	return wanted
}

// groupsByBroker says whom to ask about which groups.
type groupsByBroker map[*broker]map[string]*snapshot.Group

func (g groupsByBroker) add(home *broker, group *snapshot.Group) {
	if home == nil {
		return
	}
	if g[home] == nil {
		g[home] = map[string]*snapshot.Group{}
	}
	g[home][group.Name] = group
}

func (g groupsByBroker) each(read func(*broker, map[string]*snapshot.Group) error) error {
	return each(slices.Collect(maps.Keys(g)), func(b *broker) error { return read(b, g[b]) })
}

// readLogStarts adds to those asked for the partitions where a new group is behind, so that its first lag is right.
func (r *groupReader) readLogStarts(ctx context.Context, snap *snapshot.Snapshot, asked []snapshot.Partition) error {
	wanted := snap.Layout.Indexes(asked)
	for n, state := range r.listed {
		if state.placed || !snap.Groups[n].Read {
			continue
		}
		state.placed = true
		for _, committed := range snap.Groups[n].Topics {
			topic, _ := snap.Layout.Topic(committed.Topic)
			for _, commit := range committed.Commits {
				if i, watched := topic.Index(commit.Partition); watched && snap.Offsets[i].Readable && commit.Offset < snap.Offsets[i].LSO {
					wanted = append(wanted, i)
				}
			}
		}
	}
	snap.LogStarts = map[snapshot.Partition]int64{}
	return r.cluster.readEnd(ctx, snap.Layout, wanted, logStart, func(i snapshot.Index, start int64) {
		snap.LogStarts[snap.Layout.Partition(i)] = start
	})
}
