// Package schema_test decodes the chart's objects with the types of Kubernetes and prometheus-operator.
package schema_test

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	alerting "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1"
	"github.com/stretchr/testify/require"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// tool runs a program that make check-deploy has put in bin/tools.
func tool(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("../../bin/tools/"+name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return string(out)
}

// decode is as strict as the API server: a field that is unknown, repeated or in another case is an error.
func decode(t *testing.T, text string) (runtime.Object, error) {
	scheme := runtime.NewScheme()
	require.NoError(t, new(runtime.NewSchemeBuilder(apps.AddToScheme, core.AddToScheme, monitoring.AddToScheme, alerting.AddToScheme)).AddToScheme(scheme))
	object, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode([]byte(text), nil, nil)
	return object, err
}

// render returns a release's objects by kind and name.
func render(t *testing.T, args ...string) map[string]runtime.Object {
	t.Helper()
	objects := map[string]runtime.Object{}
	out := tool(t, "helm", append([]string{"template", "a", "../helm/kafka-txn-exporter", "--set=image=exporter:test,rules.enabled=true"}, args...)...)
	for text := range strings.SplitSeq(out, "\n---\n") {
		object, err := decode(t, text)
		require.NoError(t, err, "%.500s", text)
		objects[object.GetObjectKind().GroupVersionKind().Kind+" "+object.(interface{ GetName() string }).GetName()] = object
	}
	return objects
}

const oneCluster = "--set=cluster=payments,kafka.servers={kafka:9092}"

func TestEveryObjectDecodesStrictly(t *testing.T) {
	always := []string{
		"ConfigMap kafka-txn-exporter", "PrometheusRule kafka-txn-exporter",
		"Deployment a-kafka-txn-exporter", "Service a-kafka-txn-exporter", "ServiceMonitor a-kafka-txn-exporter",
	}
	for _, c := range []struct{ args, more []string }{
		{args: []string{oneCluster}},
		{args: []string{"--values=../testdata/released.yaml"}},
		{args: []string{oneCluster, "--values=../testdata/overrides.yaml", "--values=../testdata/pod.yaml"}},
		{[]string{"--values=../testdata/clusters.yaml", "--set=kafka.secretName="}, []string{"ConfigMap a-kafka-txn-exporter-clusters"}},
		{
			[]string{"--values=../testdata/clusters.yaml", "--values=../testdata/routing.yaml"},
			[]string{"ConfigMap a-kafka-txn-exporter-clusters", "AlertmanagerConfig kafka-txn-exporter"},
		},
	} {
		require.ElementsMatch(t, append(c.more, always...), slices.Collect(maps.Keys(render(t, c.args...))), c.args)
	}

	_, err := decode(t, "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nspec: {endpoints: [{scrapetimeout: 4s}]}")
	require.ErrorContains(t, err, "unknown field", "the decoder is strict")
}
