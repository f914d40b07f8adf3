# faults: 3
# java.util.logging, from an executor.
command -v javac >/dev/null || exit 77
[ -f Batch.class ] || { cat >Batch.java <<'END'
import java.util.concurrent.*;
import java.util.logging.Logger;
public class Batch {
  public static void main(String[] args) throws Exception {
    int fault = Integer.parseInt(args[0]);
    Logger log = Logger.getLogger("batch");
    ExecutorService pool = Executors.newFixedThreadPool(3);
    for (int i = 0; i < (fault == 1 ? 5 : 6); i++) {
      int shard = i;
      pool.execute(() -> log.info(Thread.currentThread().getName() + " shard " + shard + " has " + (fault == 2 && shard == 4 ? 0 : 50 + shard) + " rows"));
    }
    pool.shutdown();
    pool.awaitTermination(9, TimeUnit.SECONDS);
    if (fault == 3) log.warning("a shard is stale");
    log.info("done");
  }
}
END
javac Batch.java; }
java -Xshare:auto -XX:TieredStopAtLevel=1 Batch "$1"
