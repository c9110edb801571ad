package diagnosis

import (
	"cmp"
	"slices"
)

// sortMostAbnormalFirst takes each topic's holds in ascending order. It moves runs, because those of one transaction rank alike.
func sortMostAbnormalFirst(holds []*Hold) {
	type run struct {
		rank
		holds []*Hold
	}
	var runs []run
	unsorted := slices.Clone(holds)
	for n, h := range unsorted {
		if last := len(runs) - 1; n > 0 && runs[last].rank == h.rank() && unsorted[n-1].Topic == h.Topic {
			runs[last].holds = runs[last].holds[:len(runs[last].holds)+1]
		} else {
			runs = append(runs, run{h.rank(), unsorted[n : n+1]})
		}
	}
	slices.SortFunc(runs, func(a, b run) int {
		if order := cmp.Or(b.signs-a.signs, cmp.Compare(b.share, a.share)); order != 0 {
			return order
		}
		return a.holds[0].Compare(b.holds[0].Partition)
	})
	for _, r := range runs {
		holds = holds[copy(holds, r.holds):]
	}
}

// rank is greater for a hold that is more abnormal.
type rank struct {
	signs int
	share float64
}

func (h *Hold) rank() rank {
	r := rank{share: share(h.Duration, h.timeout())}
	for _, sign := range [...]bool{h.Cause == Hanging, h.Late, h.Stalled.Known, h.Notable, h.Cause == Unknown && h.Blocker.Producer.Known} {
		if r.signs *= 2; sign {
			r.signs++
		}
	}
	return r
}
