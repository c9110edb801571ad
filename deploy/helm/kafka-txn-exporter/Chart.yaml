apiVersion: v2
name: kafka-txn-exporter
description: A read-only Prometheus exporter that finds stuck Kafka transactions.
type: application
version: 0.2.0
