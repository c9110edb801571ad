// Package kafkatest starts Apache Kafka on loopback and stages transactions on it.
package kafkatest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

// Options describe a cluster. The zero value is one plaintext node.
type Options struct {
	Nodes int
	// Version replaces the release under test.
	Version string
	// ID is the cluster id, for a test that must tell two clusters apart.
	ID string
	// Properties override the defaults on every node.
	Properties map[string]string
	// Listeners maps the names of further listeners to their security protocols.
	// The PLAINTEXT listener always exists; tests stage through it as User:ANONYMOUS.
	Listeners map[string]string
	JVMFlags  []string
	// Plugins are directories of further classes.
	Plugins []string
	// Env adds environment variables, by broker id.
	Env map[int][]string
}

// StatePartitions is how many partitions __transaction_state has, unless the options change that.
const StatePartitions = 3

// LightJVM are the flags of a JVM that starts quickly and says little.
var LightJVM = []string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}

// ProductionJVM are the JVMFlags of a broker that compiles fully, and is slower to start.
var ProductionJVM = []string{"-XX:TieredStopAtLevel=4", "-Xmx6g"}

// Cluster is a running Apache Kafka: in KRaft mode, or with ZooKeeper before 3.0.
type Cluster struct {
	*Stage
	Nodes []*Node // Nodes[i] has broker id i.
	ID    string  // in KRaft mode

	version string
	plugins []string
}

// Node is one Kafka process.
type Node struct {
	*proctest.Process
	Addr      string            // of the PLAINTEXT listener
	Listeners map[string]string // address by listener name

	cluster       *Cluster
	config        string
	jvmFlags, env []string
}

// Start runs a cluster until the test ends.
func Start(t testing.TB, opts Options) *Cluster {
	t.Helper()
	c := &Cluster{ID: cmp.Or(opts.ID, "a2Fma2FfdHhuX2V4cG9ydA"), version: cmp.Or(opts.Version, Version), plugins: opts.Plugins}
	var addrs, voters []string
	for id := range max(opts.Nodes, 1) {
		n := &Node{cluster: c, jvmFlags: opts.JVMFlags, env: opts.Env[id], Addr: proctest.FreeAddr(t)}
		n.Listeners = map[string]string{"PLAINTEXT": n.Addr, "CONTROLLER": proctest.FreeAddr(t)}
		for name := range opts.Listeners {
			n.Listeners[name] = proctest.FreeAddr(t)
		}
		c.Nodes, addrs = append(c.Nodes, n), append(addrs, n.Addr)
		voters = append(voters, fmt.Sprintf("%d@%s", id, n.Listeners["CONTROLLER"]))
	}
	c.Stage = NewStage(t, addrs)

	shared := defaults(len(c.Nodes))
	if major(c.version) < 3 {
		shared["zookeeper.connect"] = c.startZooKeeper()
	} else {
		shared["process.roles"] = "broker,controller"
		shared["controller.listener.names"] = "CONTROLLER"
		shared["controller.quorum.voters"] = strings.Join(voters, ",")
	}
	maps.Copy(shared, opts.Properties)
	for id, n := range c.Nodes {
		n.configure(id, shared, opts.Listeners)
	}
	for _, n := range c.Nodes {
		n.launch()
	}
	for _, n := range c.Nodes {
		n.awaitCluster()
	}
	return c
}

func defaults(nodes int) map[string]string {
	return map[string]string{
		"offsets.topic.replication.factor":         strconv.Itoa(min(nodes, 3)),
		"transaction.state.log.replication.factor": strconv.Itoa(min(nodes, 3)),
		"transaction.state.log.min.isr":            strconv.Itoa(min(nodes, 2)),
		"offsets.topic.num.partitions":             "3",
		"transaction.state.log.num.partitions":     strconv.Itoa(StatePartitions),
		"group.initial.rebalance.delay.ms":         "0",
		"inter.broker.listener.name":               "PLAINTEXT",
		"log.cleaner.dedupe.buffer.size":           "4194304",
		// Without this a broker refuses the writes that stage a hang.
		"transaction.partition.verification.enable": "false",
	}
}

func (n *Node) configure(id int, shared, extraListeners map[string]string) {
	t := n.cluster.t
	var bound, advertised, protocols []string
	for name, addr := range n.Listeners {
		protocol, extra := extraListeners[name]
		if !extra {
			protocol = "PLAINTEXT"
		}
		bound, protocols = append(bound, name+"://"+addr), append(protocols, name+":"+protocol)
		if name != "CONTROLLER" {
			advertised = append(advertised, name+"://"+addr)
		}
	}
	properties := map[string]string{
		"broker.id":                      strconv.Itoa(id),
		"log.dirs":                       t.TempDir(),
		"listeners":                      strings.Join(bound, ","),
		"advertised.listeners":           strings.Join(advertised, ","),
		"listener.security.protocol.map": strings.Join(protocols, ","),
	}
	if major(n.cluster.version) >= 3 {
		delete(properties, "broker.id")
		properties["node.id"] = strconv.Itoa(id)
	}
	maps.Copy(properties, shared)
	n.config = WriteProperties(t, properties)
	if major(n.cluster.version) >= 3 {
		n.cluster.MustTool("kafka.tools.StorageTool", "format", "-t", n.cluster.ID, "-c", n.config)
	}
}

func (c *Cluster) startZooKeeper() string {
	addr := proctest.FreeAddr(c.t)
	host, port, _ := strings.Cut(addr, ":")
	config := WriteProperties(c.t, map[string]string{
		"dataDir": c.t.TempDir(), "clientPortAddress": host, "clientPort": port, "admin.enableServer": "false",
	})
	proctest.Start(c.t, c.Java("org.apache.zookeeper.server.quorum.QuorumPeerMain", config))
	return addr
}

// WriteProperties returns the path of a file with these properties.
func WriteProperties(t testing.TB, properties map[string]string) string {
	var text strings.Builder
	for key, value := range properties {
		fmt.Fprintf(&text, "%s=%s\n", key, value)
	}
	path := filepath.Join(t.TempDir(), "server.properties")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func (n *Node) launch() {
	java := n.cluster.Java(slices.Concat(n.jvmFlags, []string{"kafka.Kafka", n.config})...)
	java.Env = append(os.Environ(), n.env...)
	n.Process = proctest.Start(n.cluster.t, java)
}

// awaitCluster waits until this node knows of all the others.
func (n *Node) awaitCluster() {
	n.Await(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		known, err := countBrokers(ctx, n.Addr)
		if err == nil && known < len(n.cluster.Nodes) {
			return fmt.Errorf("%s knows of %d brokers", n.Addr, known)
		}
		return err
	})
}

// Restart brings back a node that was stopped or killed.
func (n *Node) Restart() {
	n.launch()
	n.awaitCluster()
}

// Java prepares a JVM with Kafka on its class path, tuned to start quickly.
func (c *Cluster) Java(args ...string) *exec.Cmd {
	return exec.Command("java", slices.Concat(LightJVM, []string{"-Xmx2g", "-Xmn128m", "-cp", classPath(c.t, c.version, c.plugins...)}, args)...)
}

// MustTool runs one of Kafka's command-line tools by its class, and returns what it printed.
func (c *Cluster) MustTool(args ...string) string {
	c.t.Helper()
	out, err := c.Java(args...).CombinedOutput()
	require.NoError(c.t, err, "%s", out)
	return string(out)
}

const transactionsTool = "org.apache.kafka.tools.TransactionsCommand"

// Transactions runs kafka-transactions.sh.
func (c *Cluster) Transactions(args ...string) string {
	c.t.Helper()
	return c.MustTool(append([]string{transactionsTool, "--bootstrap-server", c.Addrs[0]}, args...)...)
}
