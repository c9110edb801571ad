//go:build drill

package drill

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const webhookPath, slackPath = "/webhook", "/slack"

// message is what a person reads in Slack.
type message struct{ Title, Text string }

// receiver stands in for the webhooks and for Slack.
type receiver struct {
	url string

	mu       sync.Mutex
	received history
	channels map[string][]message
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{channels: map[string][]message{}}
	mux := http.NewServeMux()
	mux.HandleFunc(webhookPath, func(_ http.ResponseWriter, req *http.Request) {
		n := notification{arrived: time.Now()}
		assert.NoError(t, json.NewDecoder(req.Body).Decode(&n))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.received = append(r.received, n)
	})
	mux.HandleFunc(slackPath, func(w http.ResponseWriter, req *http.Request) {
		var post struct {
			Channel     string
			Attachments []message
		}
		assert.NoError(t, json.NewDecoder(req.Body).Decode(&post))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.channels[post.Channel] = append(r.channels[post.Channel], post.Attachments...)
		_, _ = io.WriteString(w, "ok")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// notifications are a lane's so far. With labels, only those that have such an alert.
func (r *receiver) notifications(lane string, labels ...string) history {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.received), func(n notification) bool {
		return n.GroupLabels["cluster"] != lane || !slices.ContainsFunc(n.Alerts, func(a alert) bool { return a.has(labels) })
	})
}

// messages are those of one channel, whose name is the lane, application, receiver and status.
func (r *receiver) messages(channel string) []message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.channels[channel])
}
