import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Reads each topic that is named in two groups: TOPIC.default with the default settings, and TOPIC.committed with read_committed. */
public class Readers {
  public static void main(String[] topics) {
    for (var topic : topics) {
      new Thread(() -> read(topic, topic + ".default", new Properties())).start();
      var committed = new Properties();
      committed.put("isolation.level", "read_committed");
      new Thread(() -> read(topic, topic + ".committed", committed)).start();
    }
  }

  private static void read(String topic, String group, Properties settings) {
    settings.put("bootstrap.servers", System.getProperty("servers"));
    settings.put("group.id", group);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (true) {
        consumer.poll(Duration.ofSeconds(1));
      }
    }
  }
}
