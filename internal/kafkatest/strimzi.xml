<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches these jars, so that Kafka's tools can log in with Strimzi's handler. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka_txn_exporter</groupId>
  <artifactId>test-strimzi-oauth</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.strimzi</groupId>
      <artifactId>kafka-oauth-client</artifactId>
      <version>0.18.1</version>
    </dependency>
  </dependencies>
</project>
