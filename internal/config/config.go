// Package config turns the command line and the clusters file into one value for the program, and one for each cluster.
package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"kafka_txn_exporter/internal/connection"
)

// Program is the name of the binary.
const Program = "kafka_txn_exporter"

// The commands.
const (
	Serve = "serve"
	Check = "check"
	List  = "list"
)

// ProbePath serves one cluster of the clusters file.
const ProbePath = "/probe"

// HealthPaths answer without Kafka: an exporter that cannot see must still be scraped.
var HealthPaths = []string{"/-/healthy", "/-/ready", "/healthz"}

// Config is a command line that has been checked.
type Config struct {
	Command string
	// File names the clusters. Without it, the flags describe one.
	File        string
	Web         *web.FlagConfig
	MetricsPath string
	Log         Loggers
	List        ListOptions

	perCluster values
	only       []string
}

// ListOptions narrow and shape what list prints.
type ListOptions struct {
	Application, Topic *regexp.Regexp
	JSON               bool
}

// Parse reads the flags.
func Parse(args []string) (*Config, error) {
	var c Config
	app := kingpin.New(Program, "Finds stuck Kafka transactions, for Prometheus.").Version(version.Print(Program))
	app.UsageWriter(os.Stdout).HelpFlag.Short('h')
	app.Command(Serve, "Serve metrics.").Default()
	check := app.Command(Check, "Connect once, and print what can and cannot be seen on each broker.")
	list := app.Command(List, "Print every open transaction and hang, worst first. It watches for a few seconds.")
	for _, command := range []*kingpin.CmdClause{check, list} {
		command.Flag("cluster", "Cluster of --config.file to look at. Repeatable. Default: all.").PlaceHolder("NAME").StringsVar(&c.only)
	}
	application := list.Flag("application", "Regex of the applications to show.").Default(everything).String()
	topic := list.Flag("topic", "Regex of the topics whose transactions to show.").Default(everything).String()
	output := list.Flag("output", "Format: table or json.").Default("table").Enum("table", "json")
	app.Flag("config.file", "YAML file that names several clusters, each served at "+ProbePath+"?target=NAME. SIGHUP reloads it.").PlaceHolder("FILE").StringVar(&c.File)
	addClusterFlags(app)
	c.Web = kingpinflag.AddFlags(app, ":10078")
	app.Flag("web.telemetry-path", "Path under which to serve metrics.").Default("/metrics").StringVar(&c.MetricsPath)
	logLevel := app.Flag("log.level", "Least severity to log: debug, info, warn or error.").Default("info").Enum("debug", "info", "warn", "error")
	logFormat := app.Flag("log.format", "Format of the log: logfmt or json.").Default("logfmt").Enum("logfmt", "json")
	addForeignFlags(app)

	command, given, err := parseArgs(app, args)
	if err != nil {
		return nil, fmt.Errorf("%w; try --help", err)
	}
	c.Command, c.List.JSON, c.Log, c.perCluster = command, *output == "json", newLoggers(*logFormat, *logLevel), values{}
	for _, flag := range perClusterFlags() {
		if given[flag.Name] != nil {
			c.perCluster[flag.Name] = given[flag.Name]
		}
	}
	const instead = "list the names to show, as in ^(a|b)$"
	if c.List.Application, err = compileRegex("application", *application, instead); err != nil {
		return nil, err
	}
	if c.List.Topic, err = compileRegex("topic", *topic, instead); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return &c, reviewForeignFlags(given, c.Log.Kit)
}

var plainPath = regexp.MustCompile(`^(/|(/[\w-][\w.-]*)+)$`)

// loginVariables are read in place of flags, and win over a properties file.
var loginVariables = []string{"SASL_USER_NAME", "SASL_USER_PASSWORD", "SASL_OAUTHBEARER_TOKEN_URL", "SASL_OAUTHBEARER_TOKEN_FILE"}

func (c *Config) validate() error {
	if !plainPath.MatchString(c.MetricsPath) || slices.Contains(HealthPaths, c.MetricsPath) || c.File != "" && c.MetricsPath == ProbePath {
		return fmt.Errorf("--web.telemetry-path must be a free path such as /metrics, not %q", c.MetricsPath)
	}
	if c.File == "" {
		if len(c.only) > 0 {
			return errors.New("--cluster needs --config.file")
		}
		return nil
	}
	// One cluster's login must never be offered to another.
	for _, flag := range flagsOf(connection.AddFlags) {
		if c.perCluster[flag.Name] != nil {
			return fmt.Errorf("--%s would apply to every cluster of --config.file: give it there, as %s", flag.Name, keyOf(flag.Name))
		}
	}
	for _, name := range loginVariables {
		if os.Getenv(name) != "" {
			return fmt.Errorf("%s would apply to every cluster of --config.file: unset it, and give each cluster its login there", name)
		}
	}
	// A bad default is no fault of the file's.
	defaults, err := parseClusterFlags(c.perCluster)
	if err == nil {
		_, err = defaults.options()
	}
	return err
}

// Clusters reads the clusters file, if there is one, and the files of each cluster. It does not use the network.
func (c *Config) Clusters() ([]Cluster, error) {
	if c.File != "" {
		return clustersFile{path: c.File, defaults: c.perCluster, only: c.only, logger: c.Log.Kit}.load()
	}
	cluster, err := loadCluster("", c.perCluster, c.Log.Kit)
	return []Cluster{cluster}, err
}
