package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const tag = "kafka-txn-exporter"

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("$datasource")}

type board struct {
	uid, title, description string
	from, refresh           string
	rows                    []row
}

type row struct {
	title  string
	panels []panel
}

// build uses the classic model, which every Grafana can import and provision from a file.
//
//nolint:staticcheck // The SDK prefers dashboardv2, which needs a recent Grafana.
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder(b.title).Uid(b.uid).Description(b.description).
		Tags([]string{tag}).Time(b.from, "now").Refresh(b.refresh).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Kafka transactions").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).IncludeVars(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(labelVariable("job", "Job", "kafka_txn_up")).
		WithVariable(labelVariable("cluster", "Cluster", `kafka_txn_up{job=~"$job"}`)).
		// Two metrics, because the throughput collector can be off.
		WithVariable(labelVariable("topic", "Topic",
			ofClusters("", `__name__=~"kafka_txn_topic_produced_offsets_total|kafka_txn_partition_gap_duration_seconds"`))).
		WithVariable(labelVariable("application", "Application",
			ofClusters("", `__name__=~"kafka_txn_application_held_partitions|kafka_txn_transaction_info"`)))
	var id uint32
	for _, r := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			builder.WithPanel(numbered{p, id})
		}
	}
	return builder.Build()
}

// labelVariable's All is .* so that it also matches series without the label.
func labelVariable(label, title, series string) *dashboard.QueryVariableBuilder {
	all := dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	}
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(datasource).
		Query(dashboard.StringOrMap{String: new("label_values(" + series + ", " + label + ")")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).IncludeAll(true).AllValue(".*").Current(all)
}
