import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A source connector that counts, four times a second, from where its last commit left off. */
public class Counter extends SourceConnector {
  private Map<String, String> settings;

  @Override public String version() { return "0"; }
  @Override public ConfigDef config() { return new ConfigDef(); }
  @Override public void start(Map<String, String> settings) { this.settings = settings; }
  @Override public void stop() {}
  @Override public Class<? extends Task> taskClass() { return Count.class; }
  @Override public List<Map<String, String>> taskConfigs(int tasks) { return Collections.nCopies(tasks, settings); }
  @Override public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) { return ExactlyOnceSupport.SUPPORTED; }

  public static class Count extends SourceTask {
    private static final Map<String, String> SOURCE = Map.of("source", "counter");
    private String topic;
    private long count;

    @Override public String version() { return "0"; }
    @Override public void stop() {}

    @Override
    public void start(Map<String, String> settings) {
      topic = settings.get("topic");
      var committed = context.offsetStorageReader().offset(SOURCE);
      count = committed == null ? 0 : (Long) committed.get("count");
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(250);
      count++;
      return List.of(new SourceRecord(SOURCE, Map.of("count", count), topic, Schema.INT64_SCHEMA, count));
    }
  }
}
