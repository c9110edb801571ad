package kafkatest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

const (
	usersListener, usersPassword = "CLIENTS", "acl-test-password"
	plainLogin                   = "org.apache.kafka.common.security.plain.PlainLoginModule required"
)

// WithAuthorizer is one node with Kafka's StandardAuthorizer, and a listener where these users log in.
func WithAuthorizer(users ...string) Options {
	jaas := plainLogin
	for _, user := range users {
		jaas += " user_" + user + `="` + usersPassword + `"`
	}
	return Options{
		Listeners: map[string]string{usersListener: "SASL_PLAINTEXT"},
		Properties: map[string]string{
			"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users": "User:ANONYMOUS",
			"sasl.enabled.mechanisms": "PLAIN", "listener.name.clients.plain.sasl.jaas.config": jaas + ";",
		},
	}
}

// LoginFlags connect an exporter as one of the users of WithAuthorizer.
func (c *Cluster) LoginFlags(t testing.TB, user string) []string {
	password := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(password, []byte(usersPassword), 0o600))
	return []string{
		"--kafka.server=" + c.Nodes[0].Listeners[usersListener],
		"--sasl.enabled", "--sasl.mechanism=plain", "--sasl.username=" + user, "--sasl.password-file=" + password,
	}
}

// TransactionsAs runs kafka-transactions.sh as one of the users of WithAuthorizer, and returns what it printed.
func (c *Cluster) TransactionsAs(t testing.TB, user string, args ...string) (string, error) {
	config := WriteProperties(t, map[string]string{
		"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
		"sasl.jaas.config": plainLogin + ` username="` + user + `" password="` + usersPassword + `";`,
	})
	login := []string{transactionsTool, "--bootstrap-server", c.Nodes[0].Listeners[usersListener], "--command-config", config}
	out, err := c.Java(append(login, args...)...).CombinedOutput()
	return string(out), err
}

// ACLSet is how many of the commands in docs/permissions.md make up a set.
type ACLSet int

// The two documented sets.
const (
	DescribeOnly ACLSet = 1
	FullAccess   ACLSet = 3
)

// GrantAsDocumented runs the manual's own commands.
func (c *Cluster) GrantAsDocumented(t testing.TB, user string, set ACLSet) {
	manual, err := os.ReadFile(proctest.RepoPath("docs", "permissions.md"))
	require.NoError(t, err)
	fill := strings.NewReplacer(`"$BOOTSTRAP"`, c.Addrs[0], "User:exporter", "User:"+user, "'", "", "kafka-acls.sh", "org.apache.kafka.tools.AclCommand")
	for _, command := range regexp.MustCompile(`(?m)^kafka-acls.sh .*`).FindAllString(string(manual), -1)[:set] {
		c.MustTool(strings.Fields(fill.Replace(command))...)
	}
}
