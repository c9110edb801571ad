package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"kafka_txn_exporter/collector"
	"kafka_txn_exporter/internal/connection"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/probe"
)

const checkCommand = "check"

type config struct {
	command string

	probe     probe.Options
	diagnosis diagnosis.Options
	collector collector.Options
	timeout   time.Duration

	web         *web.FlagConfig
	metricsPath string
	log         loggers
}

var plainPath = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

func parseFlags(args []string) (*config, error) {
	app := kingpin.New(program, "Finds stuck Kafka transactions, for Prometheus.").Version(version.Print(program))
	app.UsageWriter(os.Stdout).HelpFlag.Short('h')
	app.Command("serve", "Serve metrics.").Default()
	app.Command(checkCommand, "Connect once, and print what can and cannot be seen on each broker.")

	var c config
	var logLevel, logFormat string
	connect := connection.AddFlags(app)
	topics, groups := addFilter(app, "topic"), addFilter(app, "group")
	c.addCollectorFlags(app)
	c.web = kingpinflag.AddFlags(app, ":10078")
	app.Flag("web.telemetry-path", "Path under which to serve metrics.").Default("/metrics").StringVar(&c.metricsPath)
	app.Flag("log.level", "Least severity to log: debug, info, warn or error.").Default("info").EnumVar(&logLevel, "debug", "info", "warn", "error")
	app.Flag("log.format", "Format of the log: logfmt or json.").Default("logfmt").EnumVar(&logFormat, "logfmt", "json")

	var err error
	if c.command, err = app.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; try --help", err)
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	if c.probe.WatchTopic, err = topics.compile(); err != nil {
		return nil, err
	}
	if c.probe.WatchGroup, err = groups.compile(); err != nil {
		return nil, err
	}
	c.log = newLoggers(logFormat, logLevel)
	connect.Logger = c.log.kit
	settings, err := connect.Load()
	if err != nil {
		return nil, err
	}
	c.probe.Servers, c.probe.Security = settings.Servers, kafka.Security{TLS: settings.TLS, SASL: settings.SASL}
	c.diagnosis.WatchTopic, c.diagnosis.Settings = c.probe.WatchTopic, c.probe.Settings
	c.collector.Scope = topics.String()
	return &c, nil
}

func (c *config) addCollectorFlags(app *kingpin.Application) {
	collect := func(name, help string, enabled *bool) {
		app.Flag("collector."+name, help).Default("true").BoolVar(enabled)
	}
	collect("groups", "Read consumer groups: lag, and who waits behind a hold.", &c.probe.Groups)
	collect("freshness", "Age each group's oldest unread record.", &c.diagnosis.Freshness)
	collect("dirty-readers", "Flag groups that read uncommitted records.", &c.diagnosis.DirtyReaders)
	collect("throughput", "Count produced and consumed offsets, and measure partition skew.", &c.diagnosis.Throughput)
	collect("replicas", "Ask the followers of stalled partitions how far they are.", &c.probe.Replicas)
	collect("settings", "Look for settings that endanger transactions.", &c.probe.Settings)
	app.Flag("freshness.marker-allowance", "Static lag per partition of a transactional topic that counts as caught up.").
		Default("10").Int64Var(&c.diagnosis.MarkerAllowance)
	app.Flag("audit.interval", "How often to check access and read settings.").Default("1m").DurationVar(&c.probe.AuditInterval)
	app.Flag("scrape.timeout", "Longest time for a collection. Prometheus' own timeout shortens it.").Default("10s").DurationVar(&c.timeout)
	app.Flag("detail.limit", "Most partitions, and most transactions, that get series of their own.").Default("200").IntVar(&c.collector.DetailLimit)
	app.Flag("detail.all-transactions", "Give routine transactions series too. Flink makes a new id for each.").BoolVar(&c.collector.AllTransactions)
}

func (c *config) validate() error {
	switch {
	case !plainPath.MatchString(c.metricsPath) || slices.Contains(healthPaths, c.metricsPath):
		return fmt.Errorf("--web.telemetry-path must be a free path such as /metrics, not %q", c.metricsPath)
	case c.timeout <= 0:
		return errors.New("--scrape.timeout must be above 0")
	case c.probe.AuditInterval <= 0:
		return errors.New("--audit.interval must be above 0")
	case c.collector.DetailLimit <= 0:
		return errors.New("--detail.limit must be above 0")
	case c.diagnosis.MarkerAllowance < 0:
		return errors.New("--freshness.marker-allowance must not be negative")
	}
	return nil
}
