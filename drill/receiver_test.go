//go:build drill

package drill

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka_txn_exporter/internal/proctest"
)

type alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// notification is what Alertmanager posts, stamped on arrival.
type notification struct {
	Receiver, Status string
	GroupLabels      map[string]string
	Alerts           []alert
	arrived          time.Time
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

type receiver struct {
	url      string
	mu       sync.Mutex
	received []notification
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		n := notification{arrived: time.Now()}
		if err := json.NewDecoder(req.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.received = append(r.received, n)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) notifications(lane string) []notification {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.received), func(n notification) bool { return n.GroupLabels["cluster"] != lane })
}

// story is a lane's notifications so far, in words.
func (r *receiver) story(lane string) (story []string) {
	for _, n := range r.notifications(lane) {
		story = append(story, n.String())
	}
	return story
}

// awaitAlert waits for the first notification in a lane that has an alert with this status and these labels.
func (r *receiver) awaitAlert(t testing.TB, lane, status string, labels ...string) (found notification, match alert) {
	t.Helper()
	proctest.Eventually(t, 3*time.Minute, func() error {
		for _, found = range r.notifications(lane) {
			for _, match = range found.Alerts {
				matches := match.Status == status
				for i := 0; i < len(labels); i += 2 {
					matches = matches && match.Labels[labels[i]] == labels[i+1]
				}
				if matches {
					return nil
				}
			}
		}
		return fmt.Errorf("no %s alert with %q among %q", status, labels, r.story(lane))
	})
	return found, match
}
