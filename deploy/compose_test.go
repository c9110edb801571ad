//go:build e2e

package deploy_test

import (
	"os"
	"os/exec"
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

func TestGrafanaKnowsTheScrapeInterval(t *testing.T) {
	sources := parse[any](t, read(t, "compose/grafana/datasources.yml"))
	require.Equal(t, at(shippedScrape(t), "scrape_interval"), at(sources, "datasources", 0, "jsonData", "timeInterval"))
}
