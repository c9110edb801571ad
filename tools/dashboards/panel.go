package main

import (
	"errors"
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Grafana's unit ids.
const (
	count     = "short"
	exact     = "locale" // Abbreviated offsets would all look alike.
	perSecond = "cps"
	seconds   = "s"
	share     = "percentunit"
	verbatim  = "string"
)

// An empty panel never claims health: only the first row can tell that from blindness.
const (
	noData   = "NO DATA"
	noSeries = "Nothing reported. Check coverage above."
)

// panel is what all kinds of panel share. Widths in a line add up to 24.
type panel struct {
	kind              kind
	title, help, unit string
	width             uint32
	queries           []query
}

// query's name is a legend, or in a table the heading of its column. A table
// hides the value of a query with no name. Only columns have units of their own.
type query struct{ name, expr, unit string }

// kind makes a panel of one type, with its targets and height.
type kind func([]query) cog.Builder[dashboard.Panel]

// numbered is a panel with its place in a dashboard.
type numbered struct {
	panel
	id uint32
}

// Build sets the shared fields on the model, as the SDK's builders have no common interface for them.
func (p numbered) Build() (dashboard.Panel, error) {
	if p.help == "" || p.unit == "" {
		return dashboard.Panel{}, cog.MakeBuildErrors(p.title, errors.New("a panel needs a description and a unit"))
	}
	model, err := p.kind(p.queries).Build()
	if err != nil {
		return model, err
	}
	model.Id, model.Title, model.Description, model.Datasource = &p.id, &p.title, &p.help, &datasource
	model.GridPos.W, model.FieldConfig.Defaults.Unit = p.width, &p.unit
	if model.FieldConfig.Overrides == nil {
		model.FieldConfig.Overrides = []dashboard.DashboardFieldConfigSourceOverrides{}
	}
	return model, nil
}

func refID(i int) string { return string(rune('A' + i)) }

func target(i int, q query) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID(i)).Datasource(datasource).Expr(q.expr)
}

// tiles asks for an instant: over a range, the last good value would outlive the exporter.
func tiles(queries []query) *stat.PanelBuilder {
	builder := stat.NewPanelBuilder().Height(4).NoValue(noData).Orientation(common.VizOrientationAuto).
		GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone).TextMode(common.BigValueTextModeValueAndName).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"last"}))
	for i, q := range queries {
		builder.WithTarget(target(i, q).Instant().LegendFormat(q.name))
	}
	return builder
}

func numbers(queries []query) cog.Builder[dashboard.Panel] { return tiles(queries) }

// verdicts shows states as words. The base colour is that of no data, so it must not be green.
func verdicts(queries []query) cog.Builder[dashboard.Panel] {
	words := map[string]dashboard.ValueMappingResult{}
	for value, s := range states {
		words[strconv.Itoa(value)] = dashboard.ValueMappingResult{Text: &s.text, Color: &s.colour}
	}
	return tiles(queries).ColorMode(common.BigValueColorModeBackground).
		Mappings([]dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: words}}}).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps([]dashboard.Threshold{{Color: blindColour}}))
}

func graph(queries []query) *timeseries.PanelBuilder {
	builder := timeseries.NewPanelBuilder().Height(8).NoValue(noSeries).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, q := range queries {
		builder.WithTarget(target(i, q).Range().LegendFormat(q.name))
	}
	return builder
}

func lines(queries []query) cog.Builder[dashboard.Panel] { return graph(queries) }

func bars(queries []query) cog.Builder[dashboard.Panel] {
	return graph(queries).Interval("1h").DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// list joins its queries on their labels, and sorts by the first.
func list(queries []query) cog.Builder[dashboard.Panel] {
	builder := table.NewPanelBuilder().Height(7).NoValue(noSeries).Filterable(true)
	hidden := map[string]bool{"Time": true}
	for i, q := range queries {
		builder.WithTarget(target(i, q).Instant().Format(prometheus.PromQueryFormatTable))
		field := "Value"
		if len(queries) > 1 {
			field += " #" + refID(i)
		}
		if q.name == "" {
			hidden[field] = true
			continue
		}
		builder.OverrideByName(field, []dashboard.DynamicConfigValue{
			{Id: "displayName", Value: q.name}, {Id: "unit", Value: q.unit}, {Id: "noValue", Value: "n/a"},
		})
	}
	if first := queries[0].name; first != "" {
		builder.SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(first).Desc(true)})
	}
	return builder.
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: map[string]any{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{"excludeByName": hidden}})
}
