//go:build drill

package drill

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type alert struct {
	Status, Fingerprint string
	Labels, Annotations map[string]string
}

// has takes alternating names and values.
func (a alert) has(labels []string) bool {
	for pair := range slices.Chunk(labels, 2) {
		if a.Labels[pair[0]] != pair[1] {
			return false
		}
	}
	return true
}

// notification is what Alertmanager posts, stamped on arrival.
type notification struct {
	Receiver, Status, GroupKey string
	GroupLabels                map[string]string
	Alerts                     []alert
	arrived                    time.Time
}

// String is such as "warning firing KafkaTxnLate".
func (n notification) String() string {
	var names []string
	for _, a := range n.Alerts {
		if a.Status == n.Status {
			names = append(names, a.Labels["alertname"])
		}
	}
	slices.Sort(names)
	return fmt.Sprint(n.Receiver, " ", n.Status, " ", strings.Join(slices.Compact(names), "+"))
}

// history is notifications in the order of their arrival.
type history []notification

// story is the history in words.
func (h history) story() (story []string) {
	for _, n := range h {
		story = append(story, n.String())
	}
	return story
}

func (h history) withoutTimeouts() history {
	return slices.DeleteFunc(slices.Clone(h), func(n notification) bool { return n.GroupLabels["alertname"] == "KafkaTxnTimedOut" })
}

// withoutAdditions leaves out each notification that says what the one before did, of more alerts.
func (h history) withoutAdditions() (kept history) {
	for n, next := range h {
		if n == 0 || next.String() != h[n-1].String() || len(next.Alerts) <= len(h[n-1].Alerts) {
			kept = append(kept, next)
		}
	}
	return kept
}

// timeline shows each notification with its time and its group, for a failed test's log.
func (h history) timeline() string {
	var lines strings.Builder
	for _, n := range h {
		fmt.Fprintf(&lines, "\n%s %s, %d alerts, %v", n.arrived.Format(time.TimeOnly), n, len(n.Alerts), n.GroupLabels)
	}
	return lines.String()
}

func (h history) after(since time.Time) history {
	return slices.DeleteFunc(slices.Clone(h), func(n notification) bool { return n.arrived.Before(since) })
}

// first finds the first alert with this status and these labels, and the notification that it came in.
func (h history) first(status string, labels ...string) (notification, alert, bool) {
	for _, n := range h {
		for _, a := range n.Alerts {
			if a.Status == status && a.has(labels) {
				return n, a, true
			}
		}
	}
	return notification{}, alert{}, false
}

// noise lists the notifications that tell nothing new, and the resolutions of what was not announced.
func (h history) noise() (faults []string) {
	standing := map[string]bool{}
	for _, n := range h {
		news := false
		for _, a := range n.Alerts {
			key, firing := n.GroupKey+a.Fingerprint, a.Status == "firing"
			if !firing && !standing[key] {
				faults = append(faults, fmt.Sprint("resolved, but not announced: ", a.Labels))
			}
			news = news || firing != standing[key]
			standing[key] = firing
		}
		if !news {
			faults = append(faults, fmt.Sprint("nothing new: ", n, " ", n.GroupLabels))
		}
	}
	return faults
}

// relapses lists the alerts that were sent as firing after they had been sent as resolved.
func (h history) relapses() (faults []string) {
	resolved := map[string]bool{}
	for _, n := range h {
		for _, a := range n.Alerts {
			if a.Status == "firing" && resolved[a.Fingerprint] {
				faults = append(faults, fmt.Sprint("firing after resolved: ", a.Labels))
			}
			resolved[a.Fingerprint] = a.Status == "resolved"
		}
	}
	return faults
}
