# Every value that shapes the pod.
imagePullSecrets: [{name: registry}]
kafka: {secretName: login, commandConfig: client.properties}
args: [--topic.filter=^orders]
env: [{name: AWS_REGION, value: eu-west-1}]
replicas: 2
serviceAccountName: msk
resources: {limits: {memory: 256Mi}}
podAnnotations: {team: streaming}
nodeSelector: {pool: monitoring}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]
serviceMonitor: {labels: {release: prometheus}}
