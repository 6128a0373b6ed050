package tarn.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;

/**
 * Every page of a plan, or of a table's changes.
 *
 * @param predicate the filter as the server read it, if the request accepts that
 */
public record Plan(long version, Column columns, JsonNode predicate, List<PlannedFile> files) {
  private static final int PAGE_SIZE = 10_000;

  /** The verb is {@code plan} or {@code changes}. */
  public static Plan fetch(Tarn tarn, String table, String verb, ObjectNode request) {
    String path = Tarn.tablePath(table) + "/" + verb;
    JsonNode first = tarn.post(path, request.deepCopy().put("page_size", PAGE_SIZE));
    Column columns = Column.root(first);
    Field plain = Field.plain(columns);
    List<PlannedFile> files = new ArrayList<>();
    for (JsonNode page = first; ; page = tarn.post(path, Json.object("cursor", Tarn.next(page)))) {
      List<Field> mappings = Json.map(page.path("mappings"), Field::root);
      for (JsonNode file : page.get("files")) {
        files.add(
            new PlannedFile(
                file.get("id").asText(),
                file.get("url").asText(),
                file.get("size").asLong(),
                file.get("rows").asLong(),
                file.has("mapping") ? mappings.get(file.get("mapping").asInt()) : plain,
                Bitmaps.decode(file.path("deleted").textValue()),
                file.path("change").asText().equals("delete")));
      }
      if (Tarn.next(page) == null) {
        return new Plan(first.get("version").asLong(), columns, first.get("predicate"), files);
      }
    }
  }
}
