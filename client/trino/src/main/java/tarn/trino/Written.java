package tarn.trino;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Bitmaps;
import tarn.client.Json;

/**
 * What writers hand to the coordinator. Only one attempt of each task is heard.
 *
 * @param deleted positions, by the id of their file. Several writers may have some of one file.
 */
record Written(List<String> uploads, Map<String, RoaringBitmap> deleted) {
  CompletableFuture<Collection<Slice>> fragments() {
    ObjectNode files = Json.object();
    deleted.forEach((id, rows) -> files.put(id, Bitmaps.encode(rows)));
    String json = Json.object("uploads", uploads, "deleted", files).toString();
    return CompletableFuture.completedFuture(List.of(Slices.utf8Slice(json)));
  }

  static Written sum(Collection<Slice> fragments) {
    Written all = new Written(new ArrayList<>(), new HashMap<>());
    for (Slice fragment : fragments) {
      JsonNode json = read(fragment);
      all.uploads.addAll(Json.map(json.get("uploads"), JsonNode::asText));
      for (Map.Entry<String, JsonNode> file : json.get("deleted").properties()) {
        all.rowsOf(file.getKey()).or(Bitmaps.decode(file.getValue().asText()));
      }
    }
    return all;
  }

  RoaringBitmap rowsOf(String file) {
    return deleted.computeIfAbsent(file, _ -> new RoaringBitmap());
  }

  private static JsonNode read(Slice fragment) {
    try {
      return Json.read(fragment.getInput());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
