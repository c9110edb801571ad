name: kafka-txn-exporter

# All services share one network namespace, so the files in alerts/ work unchanged, with their localhost.
x-service: &service
  network_mode: service:network
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Owns the namespace, so that any other service can restart without cutting off the rest.
  network:
    <<: *service
    network_mode: bridge
    image: busybox:1.37
    command: [sleep, infinity]
    init: true
    user: "65534"
    ports:
      - 127.0.0.1:3000:3000 # Grafana
      - 127.0.0.1:9090:9090 # Prometheus
      - 127.0.0.1:9093:9093 # Alertmanager
      - 127.0.0.1:10078:10078 # the exporter

  exporter:
    <<: *service
    build: ../..
    command: ["--kafka.server=${KAFKA_SERVER:-localhost:9092}"]
    read_only: true

  prometheus:
    <<: *service
    image: prom/prometheus:v3.16.0
    command: [--config.file=/etc/alerts/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - ../../alerts:/etc/alerts:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.31.1
    # With clustering on, the first notification would wait for peers.
    # An application's next incident would wait for its emptied group, until that is removed.
    command: [--config.file=/etc/alerts/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=, --dispatch.maintenance-interval=1s]
    volumes:
      - ../../alerts:/etc/alerts:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *service
    image: grafana/grafana:12.3.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/kafka-txn-incident.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/datasources.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/dashboards.yml:ro
      - ../../dashboards:/etc/dashboards:ro
      - grafana:/var/lib/grafana

  # A throwaway broker at localhost:9092, with --profile kafka.
  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    profiles: [kafka]
    # The image's controller would take Alertmanager's port, 9093. Any setting here replaces all of the image's own.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://localhost:9092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

volumes:
  prometheus:
  alertmanager:
  grafana:
