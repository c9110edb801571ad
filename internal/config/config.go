// Package config turns the command line into one value for the program, and one for its cluster.
package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"kafka_txn_exporter/internal/engine"
)

// Program is the name of the binary.
const Program = "kafka_txn_exporter"

// The commands.
const (
	Serve = "serve"
	Check = "check"
	List  = "list"
)

// HealthPaths answer without Kafka: an exporter that cannot see must still be scraped.
var HealthPaths = []string{"/-/healthy", "/-/ready", "/healthz"}

// Config is a command line that has been checked.
type Config struct {
	Command     string
	Cluster     engine.Options
	Web         *web.FlagConfig
	MetricsPath string
	Log         Loggers
	List        ListOptions
}

// ListOptions narrow and shape what list prints.
type ListOptions struct {
	Application, Topic *regexp.Regexp
	JSON               bool
}

var plainPath = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

// Parse reads the flags and the files that they name, without using the network.
func Parse(args []string) (*Config, error) {
	app := kingpin.New(Program, "Finds stuck Kafka transactions, for Prometheus.").Version(version.Print(Program))
	app.UsageWriter(os.Stdout).HelpFlag.Short('h')
	app.Command(Serve, "Serve metrics.").Default()
	app.Command(Check, "Connect once, and print what can and cannot be seen on each broker.")

	var c Config
	list := app.Command(List, "Print every open transaction and hang, worst first. It watches for a few seconds.")
	list.Flag("application", "Regex of the applications to show.").Default(everything).RegexpVar(&c.List.Application)
	list.Flag("topic", "Regex of the topics whose transactions to show.").Default(everything).RegexpVar(&c.List.Topic)
	output := list.Flag("output", "Format: table or json.").Default("table").Enum("table", "json")
	cluster := addClusterFlags(app)
	c.Web = kingpinflag.AddFlags(app, ":10078")
	app.Flag("web.telemetry-path", "Path under which to serve metrics.").Default("/metrics").StringVar(&c.MetricsPath)
	logLevel := app.Flag("log.level", "Least severity to log: debug, info, warn or error.").Default("info").Enum("debug", "info", "warn", "error")
	logFormat := app.Flag("log.format", "Format of the log: logfmt or json.").Default("logfmt").Enum("logfmt", "json")

	var err error
	if c.Command, err = app.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; try --help", err)
	}
	if !plainPath.MatchString(c.MetricsPath) || slices.Contains(HealthPaths, c.MetricsPath) {
		return nil, fmt.Errorf("--web.telemetry-path must be a free path such as /metrics, not %q", c.MetricsPath)
	}
	c.List.JSON, c.Log = *output == "json", newLoggers(*logFormat, *logLevel)
	c.Cluster, err = cluster.load(c.Log.Kit)
	return &c, err
}
