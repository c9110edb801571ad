import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;

/** Copies one topic to another through a repartition topic, exactly once, with Kafka Streams' own timeout and commit interval. */
public class Relay {
  public static void main(String[] args) {
    var settings = new Properties();
    settings.put("bootstrap.servers", System.getProperty("servers"));
    settings.put("application.id", System.getProperty("application"));
    settings.put("state.dir", System.getProperty("state"));
    settings.put("processing.guarantee", "exactly_once_v2");
    if (args.length > 0) {
      settings.put("group.protocol", args[0]);
    } else {
      // A new instance waits this long for the one that it replaces.
      settings.put("session.timeout.ms", "15000");
    }

    var topology = new StreamsBuilder();
    topology.stream(System.getProperty("from"), Consumed.with(Serdes.String(), Serdes.String()))
        .selectKey((key, value) -> Long.toString(System.nanoTime()))
        .repartition(Repartitioned.with(Serdes.String(), Serdes.String()))
        .to(System.getProperty("topic"));
    var streams = new KafkaStreams(topology.build(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }
}
