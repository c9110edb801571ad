import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs short transactions under Spring's transaction manager, and rolls back every fifth. */
public class Orders {
  static volatile boolean stopping;

  public static void main(String[] args) {
    var producers = new DefaultKafkaProducerFactory<>(
        Map.of("bootstrap.servers", System.getProperty("servers")), new StringSerializer(), new StringSerializer());
    producers.setTransactionIdPrefix(System.getProperty("application") + "-");
    var kafka = new KafkaTemplate<>(producers);
    var transactions = new TransactionTemplate(new KafkaTransactionManager<>(producers));

    var worker = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      stopping = true;
      while (worker.isAlive()) {
        rest(50);
      }
    }));
    for (int n = 1; !stopping; n++) {
      var order = n;
      try {
        transactions.executeWithoutResult(transaction -> {
          kafka.send(System.getProperty("topic"), Integer.toString(order), "order").join();
          rest(300);
          if (order % 5 == 0) {
            transaction.setRollbackOnly();
          }
        });
      } catch (RuntimeException e) {
        e.printStackTrace();
      }
      rest(100);
    }
    producers.destroy();
  }

  static void rest(long milliseconds) {
    LockSupport.parkNanos(milliseconds * 1_000_000);
  }
}
