{{- $kafka := .Values.kafka }}
{{- $clusters := .Values.clusters }}
{{- if not (or $kafka.servers $kafka.commandConfig $clusters) }}{{ fail "set kafka.servers, kafka.commandConfig or clusters" }}{{ end }}
{{- if and $kafka.commandConfig (not $kafka.secretName) }}{{ fail "kafka.commandConfig needs kafka.secretName" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "txn.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "txn.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "txn.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "txn.labels" . | nindent 8 }}
      {{- /* Nothing in the pod can send SIGHUP, so a change of clusters replaces the pods. */}}
      {{- $checksum := ternary dict (dict "checksum/clusters" (toYaml $clusters | sha256sum)) (empty $clusters) }}
      annotations: {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "serviceAccountName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: exporter
          image: {{ required "set image to one built from the Dockerfile" .Values.image | quote }}
          args:
            {{- if $clusters }}
            - --config.file=/etc/kafka/clusters.yml
            {{- end }}
            {{- range $kafka.servers }}
            - {{ printf "--kafka.server=%s" . | quote }}
            {{- end }}
            {{- with $kafka.commandConfig }}
            - {{ printf "--kafka.command-config=%s" . | quote }}
            {{- end }}
            {{- range .Values.args }}
            {{- if regexMatch `^--sasl\.password(=|$)` . }}{{ fail "put the password in the Secret, and pass --sasl.password-file" }}{{ end }}
            - {{ quote . }}
            {{- end }}
          env: {{- toYaml .Values.env | nindent 12 }}
          ports:
            - {name: metrics, containerPort: 10078}
          # Neither asks Kafka: an exporter that cannot see must still be scraped.
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- if or $kafka.secretName $clusters }}
          workingDir: /etc/kafka
          volumeMounts:
            # No subPath, so that rotated files arrive.
            - {name: kafka, mountPath: /etc/kafka, readOnly: true}
      volumes:
        - name: kafka
          {{- if $clusters }}
          # One directory, because the paths in the clusters file are relative to it.
          projected:
            sources:
              - configMap: {name: {{ include "txn.name" . }}-clusters}
              {{- with $kafka.secretName }}
              - secret: {name: {{ quote . }}}
              {{- end }}
          {{- else }}
          secret:
            secretName: {{ quote $kafka.secretName }}
          {{- end }}
            defaultMode: 288 # 0440
      {{- end }}
