package tarn.spark;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import tarn.client.Json;
import tarn.client.Plan;
import tarn.client.PlannedFile;
import tarn.client.Tarn;

/** A table as the source of a stream: the rows that it has, and then those that it gains. */
final class AppendStream implements MicroBatchStream, SupportsTriggerAvailableNow {
  /** Before the first batch, which is the whole table and so needs no history. */
  private static final long WHOLE = -1;

  /** The last version that has been read. Checkpoints hold it as a number. */
  private static final class Version extends Offset {
    final long number;

    Version(long number) {
      this.number = number;
    }

    @Override
    public String json() {
      return Long.toString(number);
    }
  }

  private final Reading reading;
  private final long after;
  private final boolean ignoresDeletes;
  private final boolean skipsChanges;
  private Version last; // with Trigger.AvailableNow, where to stop

  AppendStream(Reading reading, CaseInsensitiveStringMap options) {
    this.reading = reading;
    this.after = start(options);
    this.ignoresDeletes =
        options.getBoolean("ignoreDeletes", false) || options.getBoolean("ignoreChanges", false);
    this.skipsChanges = options.getBoolean("skipChangeCommits", false);
  }

  /** Spark asks again when it retries the first batch, so "latest" would lose what came between. */
  private static long start(CaseInsensitiveStringMap options) {
    String first = options.get("startingVersion");
    if (first == null) {
      return options.getLong("afterVersion", WHOLE);
    }
    if (!first.matches("\\d{1,18}") || options.containsKey("afterVersion")) {
      throw Options.refused("startingVersion", "give it a number, and no afterVersion");
    }
    return Math.max(Long.parseLong(first) - 1, 0);
  }

  @Override
  public Offset initialOffset() {
    return new Version(after);
  }

  @Override
  public Offset deserializeOffset(String json) {
    return new Version(Long.parseLong(json));
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    last = latestOffset();
  }

  @Override
  public Version latestOffset() {
    // Only `select` shows the version, and without it the plan gives the server's refusal.
    return new Version(
        reading.tarn().get(Tarn.tablePath(reading.table())).path("version").asLong());
  }

  @Override
  public Offset latestOffset(Offset start, ReadLimit limit) {
    Version latest = last != null ? last : latestOffset();
    return latest.number > ((Version) start).number ? latest : start;
  }

  @Override
  public InputPartition[] planInputPartitions(Offset start, Offset end) {
    long from = ((Version) start).number;
    long to = ((Version) end).number;
    Plan plan =
        from == WHOLE ? reading.plan("plan", Json.object("version", to)) : changes(from, to);
    List<PlannedFile> gained = plan.files().stream().filter(file -> !file.isDeletion()).toList();
    if (gained.size() < plan.files().size() && skipsChanges) {
      gained = appendedAround(plan, from, to);
    } else if (gained.size() < plan.files().size() && !ignoresDeletes) {
      throw new IllegalStateException(
          "rows of %s were deleted or updated after version %d; with the option ignoreDeletes or skipChangeCommits, the stream has only the new rows"
              .formatted(reading.table(), from));
    }
    return Partition.pack(gained, plan.predicate());
  }

  private Plan changes(long from, long to) {
    return reading.plan("changes", Json.object("from", from, "to", to));
  }

  /** A file can hold the rows of several commits, so those between the deletes are planned anew. */
  private List<PlannedFile> appendedAround(Plan feed, long from, long to) {
    List<PlannedFile> appended = new ArrayList<>();
    long done = from;
    for (PlannedFile file : feed.files()) {
      if (file.isDeletion() && file.version() > done) {
        appended.addAll(changes(done, file.version() - 1).files());
        done = file.version();
      }
    }
    appended.addAll(changes(done, to).files());
    return appended;
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return reading;
  }

  @Override
  public void commit(Offset end) {}

  @Override
  public void stop() {}

  @Override
  public String toString() {
    return "Tarn " + reading.table();
  }
}
