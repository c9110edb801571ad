{{/* Applies the values to the group of thresholds, in place. Takes the group and .Values.rules. */}}
{{- define "txn.overrideThresholds" -}}
{{- $group := first . }}{{ $values := last . }}

{{- /* The rules that hold a threshold, by its name: those that can be overridden, and those that are one number. */}}
{{- $defaults := dict }}{{ $numbers := dict }}
{{- range $group.rules }}
  {{- if eq .record "kafka_txn:default_threshold" }}
    {{- $_ := set $defaults .labels.name . }}
  {{- else if and (hasPrefix "vector(" .expr) (not .labels) }}
    {{- $_ := set $numbers (trimPrefix "kafka_txn:" .record) . }}
  {{- end }}
{{- end }}

{{- range $name, $value := $values.thresholds }}
  {{- if hasKey $defaults $name }}
    {{- $_ := set (get $defaults $name) "expr" (printf "%v * kafka_txn:in_use" $value) }}
  {{- else if hasKey $numbers $name }}
    {{- $_ := set (get $numbers $name) "expr" (printf "vector(%v)" $value) }}
  {{- else }}
    {{- fail (printf "rules.thresholds: %s is not one of %v" $name (keys $defaults $numbers | sortAlpha)) }}
  {{- end }}
{{- end }}

{{- $added := list }}
{{- /* These two are about a partition, whoever writes to it. */}}
{{- $allowed := dict "topic" $defaults "application" (omit $defaults "replication_stall_seconds" "large_gap_offsets") }}
{{- range $label, $names := $allowed }}
  {{- range $subject, $thresholds := get $values (printf "%sThresholds" $label) | default dict }}
    {{- range $name, $value := $thresholds }}
      {{- if not (hasKey $names $name) }}{{ fail (printf "rules.%sThresholds: %s is not one of %v" $label $name (keys $names | sortAlpha)) }}{{ end }}
      {{- $added = append $added (dict "record" (printf "kafka_txn:%s_threshold" $label) "labels" (dict "name" $name $label $subject) "expr" (printf "vector(%v)" $value)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- range $name, $value := $values.freshnessObjectives }}
  {{- $added = append $added (dict "record" "kafka_txn:freshness_objective_seconds" "labels" (dict "consumergroup" $name) "expr" (printf "vector(%v)" $value)) }}
{{- end }}
{{- $named := dict }}
{{- range $values.topicFreshnessObjectives }}
  {{- $labels := dict "topic" .topic }}{{ with .group }}{{ $_ := set $labels "consumergroup" . }}{{ end }}
  {{- if hasKey $named (toJson $labels) }}{{ fail (printf "rules.topicFreshnessObjectives: %s is there twice" (toJson $labels)) }}{{ end }}
  {{- $_ := set $named (toJson $labels) true }}
  {{- $added = append $added (dict "record" "kafka_txn:freshness_objective_seconds" "labels" $labels "expr" (printf "vector(%v)" .seconds)) }}
{{- end }}
{{- range $values.uncommittedReaders | default list | uniq }}
  {{- $added = append $added (dict "record" "kafka_txn:uncommitted_reader_allowed" "labels" (dict "consumergroup" .) "expr" "vector(1)") }}
{{- end }}
{{- with $values.links }}
  {{- $links := dict }}
  {{- range $name, $url := . }}{{ $_ := set $links $name (trimSuffix "/" $url) }}{{ end }}
  {{- $added = append $added (dict "record" "kafka_txn:links" "labels" $links "expr" "vector(1)") }}
{{- end }}
{{- /* First, because the rules of a group run in order. */}}
{{- $_ := set $group "rules" (concat $added $group.rules) }}
{{- end }}
