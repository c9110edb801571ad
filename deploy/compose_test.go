//go:build e2e

package deploy_test

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// compose runs Compose's own parser, which needs no engine.
func compose(t *testing.T, args ...string) string {
	if _, err := exec.LookPath("docker-compose"); err == nil {
		return run(t, "compose", "docker-compose", args...)
	}
	return run(t, "compose", "docker", append([]string{"compose"}, args...)...)
}

func TestComposeFile(t *testing.T) {
	t.Setenv("GRAFANA_PASSWORD", "test")
	config := parse[struct {
		Services map[string]struct {
			NetworkMode string `yaml:"network_mode"`
			Ports       []struct {
				HostIP string `yaml:"host_ip"`
			}
			Volumes []struct {
				Type, Source string
				ReadOnly     bool `yaml:"read_only"`
			}
		}
	}](t, compose(t, "--profile=kafka", "config"))

	for _, name := range []string{"exporter", "prometheus", "alertmanager", "grafana", "kafka"} {
		require.Equal(t, "service:network", config.Services[name].NetworkMode, "the shipped files reach %s at localhost", name)
	}
	require.NotEmpty(t, config.Services["network"].Ports)
	for name, service := range config.Services {
		for _, port := range service.Ports {
			require.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range service.Volumes {
			if volume.Type == "bind" {
				_, err := os.Stat(volume.Source)
				require.NoError(t, err, name)
				require.True(t, volume.ReadOnly, volume.Source)
			}
		}
	}
}

// imagePorts are those that each image listens on by default, each with the flag or variable that replaces it.
var imagePorts = map[string]map[string][]string{
	"busybox":           {},
	"":                  {"--web.listen-address": {"10078"}}, // built here
	"prom/prometheus":   {"--web.listen-address": {"9090"}},
	"prom/alertmanager": {"--web.listen-address": {"9093"}, "--cluster.listen-address": {"9094"}},
	"grafana/grafana":   {"GF_SERVER_HTTP_PORT": {"3000"}},
	"apache/kafka":      {"KAFKA_LISTENERS": {"9092", "9093"}},
}

// The services share one network namespace.
func TestNoTwoServicesShareAPort(t *testing.T) {
	t.Setenv("GRAFANA_PASSWORD", "test")
	config := parse[struct {
		Services map[string]struct {
			Image       string
			Command     []string
			Environment map[string]string
			Ports       []struct{ Target string }
		}
	}](t, compose(t, "--profile=*", "config"))
	require.Contains(t, config.Services, "kafka")

	users := map[string]string{}
	for name, service := range config.Services {
		image, _, _ := strings.Cut(service.Image, ":")
		require.Contains(t, imagePorts, image)
		settings := map[string]string{}
		maps.Copy(settings, service.Environment)
		for _, arg := range service.Command {
			flag, value, _ := strings.Cut(arg, "=")
			settings[flag] = value
		}
		for setting, ports := range imagePorts[image] {
			if value, set := settings[setting]; set {
				ports = regexp.MustCompile(`(?m)\d+$`).FindAllString(strings.ReplaceAll(value, ",", "\n"), -1)
			}
			for _, port := range ports {
				require.Empty(t, users[port], "%s wants port %s too", name, port)
				users[port] = name
			}
		}
	}
	for _, published := range config.Services["network"].Ports {
		require.Contains(t, users, published.Target)
	}
}

func TestGrafanaKnowsTheScrapeInterval(t *testing.T) {
	sources := parse[any](t, read(t, "compose/grafana/datasources.yml"))
	require.Equal(t, at(shippedScrape(t), "scrape_interval"), at(sources, "datasources", 0, "jsonData", "timeInterval"))
}
