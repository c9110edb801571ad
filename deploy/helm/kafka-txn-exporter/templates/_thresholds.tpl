{{/* Applies the values to the group of thresholds, in place. Takes the group and .Values.rules. */}}
{{- define "txn.overrideThresholds" -}}
{{- $group := first . }}{{ $values := last . }}

{{- /* A threshold is a rule whose expression begins with its number. */}}
{{- $number := `^(vector\()?[0-9.]+` }}
{{- $all := dict }}{{ $perTopic := dict }}
{{- range $group.rules }}
  {{- if eq .record "kafka_txn:default_threshold" }}
    {{- $_ := set $all .labels.name . }}{{ $_ = set $perTopic .labels.name . }}
  {{- else if and (regexMatch $number .expr) (not .labels) }}
    {{- $_ := set $all (trimPrefix "kafka_txn:" .record) . }}
  {{- end }}
{{- end }}

{{- range $name, $value := $values.thresholds }}
  {{- $rule := get $all $name }}
  {{- if not $rule }}{{ fail (printf "rules.thresholds: %s is not one of %v" $name (keys $all | sortAlpha)) }}{{ end }}
  {{- $_ := set $rule "expr" (regexReplaceAll $number $rule.expr (printf "${1}%v" $value)) }}
{{- end }}

{{- $added := list }}
{{- range $topic, $thresholds := $values.topicThresholds }}
  {{- range $name, $value := $thresholds }}
    {{- if not (hasKey $perTopic $name) }}{{ fail (printf "rules.topicThresholds: %s is not one of %v" $name (keys $perTopic | sortAlpha)) }}{{ end }}
    {{- $added = append $added (dict "record" "kafka_txn:topic_threshold" "labels" (dict "name" $name "topic" $topic) "expr" (printf "vector(%v)" $value)) }}
  {{- end }}
{{- end }}
{{- range $name, $value := $values.freshnessObjectives }}
  {{- $added = append $added (dict "record" "kafka_txn:freshness_objective_seconds" "labels" (dict "consumergroup" $name) "expr" (printf "vector(%v)" $value)) }}
{{- end }}
{{- range $values.uncommittedReaders | default list | uniq }}
  {{- $added = append $added (dict "record" "kafka_txn:uncommitted_reader_allowed" "labels" (dict "consumergroup" .) "expr" "vector(1)") }}
{{- end }}
{{- /* First, because the rules of a group run in order. */}}
{{- $_ := set $group "rules" (concat $added $group.rules) }}
{{- end }}
