module kafka_txn_exporter/tools/dashboards

go 1.27

require github.com/grafana/grafana-foundation-sdk/go v0.0.22
