apiVersion: v1
kind: Service
metadata:
  name: {{ include "txn.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "txn.labels" . | nindent 4 }}
spec:
  # Each replica has its own memory, so scrapes must not be balanced between them.
  clusterIP: None
  selector: {{- include "txn.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 10078, targetPort: metrics}
