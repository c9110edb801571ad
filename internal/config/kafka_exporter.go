package config

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
)

// foreignFlag is one of kafka_exporter's that has no counterpart here.
type foreignFlag struct {
	name    string
	boolean bool
	// unsafe means that ignoring it would do harm, unless it is false or empty.
	unsafe bool
	why    string
}

const (
	webTLS    = "TLS for the metrics is set in --web.config.file, under tls_server_config"
	zooKeeper = "consumers that keep their offsets in ZooKeeper do not wait for transactions"
	workers   = "each broker is asked for everything at once"
)

var foreignFlags = []foreignFlag{
	{name: "server.tls.enabled", boolean: true, unsafe: true, why: webTLS + ", with cert_file and key_file"},
	{name: "server.tls.mutual-auth-enabled", boolean: true, unsafe: true, why: webTLS + ", with client_ca_file and client_auth_type: RequireAndVerifyClientCert"},
	// kafka_exporter ignores these three too, without --server.tls.enabled.
	{name: "server.tls.ca-file", why: webTLS},
	{name: "server.tls.cert-file", why: webTLS},
	{name: "server.tls.key-file", why: webTLS},
	// Without its label, two clusters would be taken for one. With it, their series would not match Prometheus' own "up".
	{name: "kafka.labels", unsafe: true, why: "the alerts need labels such as cluster on the target, in Prometheus' scrape config"},
	{name: "kafka.version", why: "each broker is asked what it supports"},
	{name: "kafka.allow-auto-topic-creation", boolean: true, why: "no topic is ever created"},
	{name: "use.consumelag.zookeeper", boolean: true, why: zooKeeper},
	{name: "zookeeper.server", why: zooKeeper},
	{name: "refresh.metadata", why: "metadata is read every 30 s, and when it proves stale"},
	{name: "offset.show-all", boolean: true, why: "groups are read whether or not they have members"},
	{name: "concurrent.enable", boolean: true, why: "overlapping scrapes always share one collection"},
	{name: "topic.workers", why: workers},
	{name: "group.workers", why: workers},
	{name: "topic.config", why: "topic settings are not exported"},
	{name: "group.metrics.timeout", why: "--scrape.timeout bounds the whole collection"},
	{name: "verbosity", why: "--log.level sets what is logged"},
	{name: "log.enable-sarama", boolean: true, why: "Sarama is not used"},
}

func addForeignFlags(app *kingpin.Application) {
	for _, foreign := range foreignFlags {
		if flag := app.Flag(foreign.name, "").Hidden(); foreign.boolean {
			flag.Bool()
		} else {
			flag.Strings()
		}
	}
}

// reviewForeignFlags refuses the unsafe ones that were given, and logs one line for each of the others.
func reviewForeignFlags(given values, logger log.Logger) error {
	for _, foreign := range foreignFlags {
		for _, value := range given[foreign.name] {
			if foreign.unsafe && value != "" && value != "false" {
				return fmt.Errorf("kafka_exporter's --%s is not supported: %s", foreign.name, foreign.why)
			}
		}
	}
	for _, foreign := range foreignFlags {
		if given[foreign.name] != nil {
			_ = level.Info(logger).Log("msg", "Ignoring a flag of kafka_exporter", "flag", "--"+foreign.name, "why", foreign.why)
		}
	}
	return nil
}
