package diagnosis

// Detail says whether a hold or a transaction gets series of its own.
type Detail int

// A transaction that is routine, or on topics that are not watched, has NoDetail.
const (
	NoDetail Detail = iota
	Detailed
	OverLimit
)

func (d *Diagnoser) chooseDetail() {
	within := func(rank int) Detail {
		if rank < d.DetailLimit {
			return Detailed
		}
		return OverLimit
	}
	for rank, hold := range d.report.Holds {
		hold.Detail = within(rank)
	}
	rank := 0
	for n := range d.report.Transactions {
		if txn := &d.report.Transactions[n]; txn.Watched && (txn.Notable || d.AllTransactions) {
			txn.Detail = within(rank)
			rank++
		}
	}
}
