package tarn.spark;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Json;

/**
 * What a task hands to the driver. Spark passes on one attempt of each task, so the uploads of any
 * other are never committed, and the server collects them.
 *
 * @param deleted positions, by the id of their file
 */
record Uploaded(List<String> uploads, Map<String, RoaringBitmap> deleted)
    implements WriterCommitMessage {
  static Uploaded sum(WriterCommitMessage[] messages) {
    List<Uploaded> tasks = Arrays.stream(messages).map(Uploaded.class::cast).toList();
    Map<String, RoaringBitmap> deleted = new HashMap<>();
    for (Uploaded task : tasks) {
      task.deleted.forEach(
          (file, rows) -> deleted.computeIfAbsent(file, id -> new RoaringBitmap()).or(rows));
    }
    return new Uploaded(tasks.stream().flatMap(task -> task.uploads.stream()).toList(), deleted);
  }

  /** The files have the names of that schema, whatever has been renamed since. */
  static ObjectNode operation(String op, List<String> uploads, int schemaVersion) {
    return Json.object(
        "op", op, uploads.isEmpty() ? "rows" : "uploads", uploads, "schema_version", schemaVersion);
  }

  static List<ObjectNode> append(List<String> uploads, int schemaVersion) {
    return uploads.isEmpty() ? List.of() : List.of(operation("append", uploads, schemaVersion));
  }
}
