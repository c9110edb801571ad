package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"

	"kafka_txn_exporter/internal/connection"
	"kafka_txn_exporter/internal/engine"
	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/probe"
)

// Cluster is one cluster to watch.
type Cluster struct {
	engine.Options
	// Name is empty without a clusters file.
	Name string
	// Logger adds the name.
	Logger log.Logger

	// fixed is all that a running engine cannot pick up by itself. It may hold a password.
	fixed []string
}

// Same reports whether an engine that watches one can go on as the other.
func (c Cluster) Same(other Cluster) bool { return slices.Equal(c.fixed, other.fixed) }

// clusterFlags are those that say which cluster to watch, and how.
type clusterFlags struct {
	opts           engine.Options
	connection     *connection.Flags
	topics, groups filter
	patterns       []string
}

func addClusterFlags(app *kingpin.Application) *clusterFlags {
	f := &clusterFlags{connection: connection.AddFlags(app), topics: addFilter(app, "topic"), groups: addFilter(app, "group")}
	read, diagnose := &f.opts.Probe, &f.opts.Diagnosis
	collect := func(name, help string, enabled *bool) {
		app.Flag("collector."+name, help).Default("true").BoolVar(enabled)
	}
	collect("groups", "Read consumer groups: lag, and who waits behind a hold.", &read.Groups)
	collect("freshness", "Age each group's oldest unread record.", &diagnose.Freshness)
	collect("dirty-readers", "Flag groups that read uncommitted records.", &diagnose.DirtyReaders)
	collect("throughput", "Count produced and consumed offsets, and measure partition skew.", &diagnose.Throughput)
	collect("replicas", "Ask the followers of stalled partitions how far they are.", &read.Replicas)
	collect("settings", "Read settings: those that endanger transactions, and the longest timeout.", &read.Settings)
	app.Flag("application.pattern", "Regex whose first group is the application of a transactional id. Repeatable; the first match wins. Default: the id without its generated tail.").
		PlaceHolder("REGEX").StringsVar(&f.patterns)
	app.Flag("freshness.marker-allowance", "Static lag per partition of a transactional topic that counts as caught up, where its producers cannot be read.").
		Default("10").Int64Var(&diagnose.MarkerAllowance)
	app.Flag("audit.interval", "How often to check access and read settings.").Default("1m").DurationVar(&read.AuditInterval)
	app.Flag("scrape.timeout", "Longest time for a collection. Prometheus' own timeout shortens it.").Default("10s").DurationVar(&f.opts.Timeout)
	app.Flag("detail.limit", "Most partitions, and most transactions, that get series of their own. Each incident gets some beyond it.").Default("200").IntVar(&diagnose.DetailLimit)
	app.Flag("detail.all-transactions", "Give routine transactions series too. Flink makes a new id for each.").BoolVar(&diagnose.AllTransactions)
	return f
}

// flagsOf lists what add declares, without kingpin's own flags.
func flagsOf[T any](add func(*kingpin.Application) T) []*kingpin.FlagModel {
	app := kingpin.New(Program, "")
	builtIn := len(app.Model().Flags)
	add(app)
	return app.Model().Flags[builtIn:]
}

var perClusterFlags = sync.OnceValue(func() []*kingpin.FlagModel { return flagsOf(addClusterFlags) })

func parseClusterFlags(given values) (*clusterFlags, error) {
	app := kingpin.New(Program, "")
	flags := addClusterFlags(app)
	_, _, err := parseArgs(app, given.args())
	return flags, err
}

// loadCluster checks a cluster's flags, from the command line or the file, and reads the files that they name.
func loadCluster(name string, given values, logger log.Logger) (Cluster, error) {
	c := Cluster{Name: name, Logger: logger}
	if name != "" {
		c.Logger = log.With(logger, "cluster", name)
	}
	flags, err := parseClusterFlags(given)
	if err != nil {
		return c, err
	}
	if c.Options, err = flags.options(); err != nil {
		return c, err
	}
	if flags.connection.Logger = c.Logger; name != "" {
		flags.connection.Logger, flags.connection.OneOfSeveral = inFileWords(c.Logger), true
	}
	settings, err := flags.connection.Load()
	if err != nil {
		return c, err
	}
	c.Probe.Servers = settings.Servers
	c.Probe.Dial = func(addr, clusterID string, meter *kafka.Meter) probe.Conn {
		return kafka.NewBroker(addr, clusterID, kafka.Security{TLS: settings.TLS, SASL: settings.SASL}, meter)
	}
	c.fixed = append(given.args(), fmt.Sprint(settings.Servers, settings.TLS != nil))
	if settings.SASL != nil {
		c.fixed = append(c.fixed, settings.SASL.Name())
	}
	return c, nil
}

func (f *clusterFlags) options() (opts engine.Options, err error) {
	opts = f.opts
	if err := validate(opts); err != nil {
		return opts, err
	}
	if opts.Probe.WatchTopic, err = f.topics.compile(); err != nil {
		return opts, err
	}
	if opts.Probe.WatchGroup, err = f.groups.compile(); err != nil {
		return opts, err
	}
	if opts.Diagnosis.Filters = f.topics.String(); f.groups.String() != everything {
		opts.Diagnosis.Filters += " groups " + f.groups.String()
	}
	opts.Diagnosis.ApplicationPatterns, err = compilePatterns(f.patterns)
	return opts, err
}

func compilePatterns(patterns []string) (compiled []*regexp.Regexp, err error) {
	for _, text := range patterns {
		pattern, err := compileRegex("application.pattern", text, "match the text around the name outside the group, and put a pattern for the exceptions first")
		if err != nil {
			return nil, err
		}
		if pattern.NumSubexp() == 0 {
			return nil, fmt.Errorf("--application.pattern: %#q needs a group in parentheses, for the application's name", text)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, nil
}

func validate(opts engine.Options) error {
	switch {
	case opts.Timeout <= 0:
		return errors.New("--scrape.timeout must be above 0")
	case opts.Probe.AuditInterval <= 0:
		return errors.New("--audit.interval must be above 0")
	case opts.Diagnosis.DetailLimit <= 0:
		return errors.New("--detail.limit must be above 0")
	case opts.Diagnosis.MarkerAllowance < 0:
		return errors.New("--freshness.marker-allowance must not be negative")
	}
	return nil
}
