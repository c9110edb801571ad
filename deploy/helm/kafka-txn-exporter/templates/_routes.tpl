{{/* These turn parts of alerts/alertmanager.yml into an AlertmanagerConfig's, as JSON. */}}

{{/* Takes matchers such as severity="info". */}}
{{- define "txn.matchers" -}}
{{- $matchers := list }}
{{- range . }}
  {{- $form := `^(\w+)(=~|!~|!=|=)"([^"\\]*)"$` }}
  {{- if not (regexMatch $form .) }}{{ fail (printf "alerts/alertmanager.yml: the chart cannot convert the matcher %s" .) }}{{ end }}
  {{- $matchers = append $matchers (dict "name" (regexReplaceAll $form . "$1") "matchType" (regexReplaceAll $form . "$2") "value" (regexReplaceAll $form . "$3")) }}
{{- end }}
{{- toJson $matchers }}
{{- end }}

{{- define "txn.route" -}}
{{- $route := dict }}
{{- range $key, $value := omit . "matchers" "routes" }}{{ $_ := set $route (camelcase $key | untitle) $value }}{{ end }}
{{- with .matchers }}{{ $_ := set $route "matchers" (include "txn.matchers" . | fromJsonArray) }}{{ end }}
{{- range .routes }}{{ $_ := set $route "routes" (append ($route.routes | default list) (include "txn.route" . | fromJson)) }}{{ end }}
{{- toJson $route }}
{{- end }}
