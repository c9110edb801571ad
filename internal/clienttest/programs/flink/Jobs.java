import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A Flink cluster in one JVM. It reads "submit PREFIX KEY=VALUE..." and "suspend PREFIX", and answers "done". */
public class Jobs {
  static final Path STATE = Path.of(System.getProperty("state"));

  public static void main(String[] args) throws Exception {
    var settings = Configuration.fromMap(Map.of(
        "rest.bind-port", "0", "heartbeat.timeout", "10 min", "pekko.ask.timeout", "2 min"));
    for (var key : "rest.address rest.bind-address jobmanager.bind-host taskmanager.bind-host taskmanager.host".split(" ")) {
      settings.setString(key, "127.0.0.1");
    }
    var cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(settings).setCommonBindAddress("127.0.0.1").setNumSlotsPerTaskManager(16).build());
    cluster.start();

    var running = new HashMap<String, JobID>();
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = commands.readLine()) != null; System.out.println("done")) {
      var words = line.split(" ");
      var prefix = words[1];
      if (words[0].equals("suspend")) {
        var job = running.remove(prefix);
        cluster.stopWithSavepoint(job, STATE.resolve(prefix).toUri().toString(), false, SavepointFormatType.CANONICAL).get();
        cluster.requestJobResult(job).get();
        continue;
      }
      var options = new HashMap<String, String>();
      for (int i = 2; i < words.length; i++) {
        var pair = words[i].split("=");
        options.put(pair[0], pair[1]);
      }
      running.put(prefix, cluster.submitJob(build(prefix, options)).get().getJobID());
    }
    System.exit(0);
  }

  static JobGraph build(String prefix, Map<String, String> options) throws IOException {
    var state = Files.createDirectories(STATE.resolve(prefix));
    var faults = new Faults(options);
    var env = new StreamExecutionEnvironment(Configuration.fromMap(Map.of(
        "parallelism.default", options.get("parallelism"),
        "execution.checkpointing.interval", options.get("interval"),
        // The first checkpoint comes at a random time between this pause and the interval.
        "execution.checkpointing.min-pause", faults.crashAfter > 0 ? options.get("interval") : "0",
        "execution.checkpointing.dir", state.toUri().toString(),
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION")));
    var numbers = new DataGeneratorSource<>(n -> n.toString(), Long.MAX_VALUE, RateLimiterStrategy.perSecond(4), Types.STRING);
    var sink = KafkaSink.<String>builder()
        .setBootstrapServers(System.getProperty("servers"))
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(prefix)
        .setTransactionNamingStrategy(TransactionNamingStrategy.valueOf(options.get("naming")))
        .setProperty("transaction.timeout.ms", options.get("timeout"))
        .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
            .setTopic(options.get("topic"))
            .setKeySerializationSchema(new SimpleStringSchema())
            .setValueSerializationSchema(new SimpleStringSchema())
            .build())
        .build();
    env.fromSource(numbers, WatermarkStrategy.noWatermarks(), "numbers").uid("numbers").setParallelism(1)
        .filter(faults).uid("faults")
        .sinkTo(sink).uid("sink");

    var graph = env.getStreamGraph().getJobGraph();
    try (var files = Files.walk(state)) {
      files.filter(file -> file.endsWith("_metadata"))
          .max(Comparator.comparing(file -> file.toFile().lastModified()))
          .ifPresent(newest -> graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(newest.getParent().toString())));
    }
    return graph;
  }

  /** Thins the stream, slows checkpoints and crashes, as far as the options ask. */
  static class Faults implements FilterFunction<String>, CheckpointedFunction {
    final long keepOneIn, slowEvery, slowBy, crashAfter;
    long started;

    Faults(Map<String, String> options) {
      keepOneIn = Long.parseLong(options.get("keepOneIn"));
      slowEvery = Long.parseLong(options.get("slowEvery"));
      slowBy = Long.parseLong(options.get("slowBy"));
      crashAfter = Long.parseLong(options.get("crashAfter"));
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {
      started = System.currentTimeMillis();
    }

    @Override
    public boolean filter(String record) {
      if (crashAfter > 0 && System.currentTimeMillis() > started + crashAfter) {
        throw new IllegalStateException("the job was told to crash");
      }
      return ThreadLocalRandom.current().nextLong(keepOneIn) == 0;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
      if (slowEvery > 0 && context.getCheckpointId() % slowEvery == 0) {
        Thread.sleep(slowBy);
      }
    }
  }
}
