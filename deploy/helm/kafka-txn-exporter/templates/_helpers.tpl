{{- define "txn.name" -}}
{{ ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "txn.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels of an object that something selects: takes the root and the extra labels. */}}
{{- define "txn.labelsWith" -}}
{{ merge (include "txn.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{/*
What all releases share has a name without the release in it,
so that Helm refuses to install a second copy beside the first.
*/}}
{{- define "txn.sharedName" -}}
name: {{ .Chart.Name }}
namespace: {{ include "txn.sharedNamespace" . | quote }}
{{- end }}

{{- define "txn.sharedNamespace" -}}
{{ .Values.rules.namespace | default .Release.Namespace }}
{{- end }}
