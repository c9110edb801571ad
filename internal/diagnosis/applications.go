package diagnosis

import (
	"maps"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	// maxApplications bounds the applications that are remembered. Beyond it, a new one gets no label.
	maxApplications = 1000
	// activeFor is how long an application keeps its series after its last transaction.
	activeFor = time.Hour
)

// application is what is remembered of one.
type application struct {
	Application // all but the fields about now
	habit       habit
	activeAt    time.Time

	ownEndAt, restartedAt, failedAt time.Time
	failedID                        string // followed while the streak lasts, because a short commit is never seen open
	keepsEpoch                      bool   // so it does not use transactions version 2
	keepsID                         bool   // from one transaction to the next, so it is not Flink

	silent bool // in this collection
}

// applications are by name. A random id that passes for a name has one transaction, so a name takes a place only with its second.
type applications struct {
	regular, seenOnce map[string]*application
	// newcomers are the names whose first transaction is open. They have a cap of their own.
	newcomers int
}

// applicationFor takes in the id of a new transaction. It is nil for none.
func (d *Diagnoser) applicationFor(id string) *application {
	name, all := ApplicationOf(id, d.ApplicationPatterns), &d.applications
	app := all.regular[name]
	switch {
	case app != nil:
	case name == "", len(all.regular) >= maxApplications:
		return nil
	case all.seenOnce[name] != nil:
		app = all.seenOnce[name]
		all.admit(app)
	default:
		if len(all.seenOnce) >= 10*maxApplications {
			clear(all.seenOnce)
		}
		app = &application{Application: Application{Name: name}}
		if all.seenOnce[name] = app; all.newcomers >= maxApplications {
			return nil
		}
		all.newcomers++
	}
	app.activeAt = d.now
	return app
}

func (all *applications) admit(app *application) {
	if all.regular[app.Name] == nil && len(all.regular) < maxApplications {
		all.regular[app.Name] = app
		delete(all.seenOnce, app.Name)
	}
}

func (a *application) name() string {
	if a == nil {
		return ""
	}
	return a.Name
}

// findSilentApplications needs a whole listing: a transaction that it lacks may be writing.
func (d *Diagnoser) findSilentApplications(snap *snapshot.Snapshot) {
	whole := d.listings.wholeAt(snap.Coordinators.From)
	for _, txn := range d.txns {
		if txn.app != nil {
			txn.app.silent, txn.app.activeAt = whole, d.now
		}
	}
	for _, txn := range d.txns {
		if txn.app != nil && !txn.pause.Known {
			txn.app.silent = false
		}
	}
}

func (d *Diagnoser) reportApplications() {
	all := &d.applications
	all.newcomers = 0
	for _, txn := range d.txns {
		if txn.app != nil && all.regular[txn.app.Name] == nil {
			all.newcomers++
		}
	}
	full := len(all.regular) >= maxApplications
	maps.DeleteFunc(all.regular, func(_ string, app *application) bool {
		idle := d.now.Sub(app.activeAt)
		return idle > usualMemory || full && idle > activeFor
	})

	shown := make(map[string]*Application, len(all.regular))
	show := func(app *application) {
		if app != nil && shown[app.Name] == nil {
			shown[app.Name] = d.standing(app)
			d.report.Applications = append(d.report.Applications, shown[app.Name])
		}
	}
	for _, app := range all.regular {
		show(app)
	}
	for _, txn := range d.report.Transactions {
		if txn.Notable {
			show(d.txns[txn.ID].app)
		}
	}
	for _, txn := range d.report.Transactions {
		if app := shown[txn.Application]; app != nil {
			app.Open, app.Oldest, app.TimeoutRatio = app.Open+1, max(app.Oldest, txn.Age), max(app.TimeoutRatio, txn.Ratio())
		}
	}

	held := map[HeldPartitions]int{}
	for rest := d.holds.all; len(rest) > 0; {
		hold, alike := rest[0], 1 // Those of one transaction stand together, and are counted at once.
		for alike < len(rest) && rest[alike].Topic == hold.Topic && rest[alike].Blocker.Application == hold.Blocker.Application && rest[alike].Notable == hold.Notable {
			alike++
		}
		if name := hold.Blocker.Application; shown[name] != nil || hold.Notable {
			held[HeldPartitions{Application: name, Topic: hold.Topic}] += alike
		}
		rest = rest[alike:]
	}
	for partitions, count := range held {
		partitions.Count = count
		d.report.HeldPartitions = append(d.report.HeldPartitions, partitions)
	}
}

func (d *Diagnoser) standing(app *application) *Application {
	active := d.now.Sub(app.activeAt) <= activeFor
	if !active {
		app.FailureStreak, app.failedID = 0, ""
	}
	standing := app.Application
	standing.Active, standing.Usual = active, app.habit.usual(d.now)
	if !app.ownEndAt.IsZero() {
		standing.SinceOwnEnd = known(d.now.Sub(app.ownEndAt))
	}
	return &standing
}
