package tarn.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * A field of a Parquet file, or the struct of them all.
 *
 * @param column the id of the column that it holds, or -1
 * @param form usual, null, millis, int96 or other
 */
public record Field(String name, String type, int column, String form, List<Field> children)
    implements Serializable {

  static Field root(JsonNode mapping) {
    return new Field("", "struct", 0, "usual", Json.map(mapping, Field::of));
  }

  /** Of a file that has the table's own names and types. It may lack top-level fields. */
  public static Field plain(Column column) {
    List<Field> children = column.children().stream().map(Field::plain).toList();
    return new Field(column.name(), column.type(), column.id(), "usual", children);
  }

  private static Field of(JsonNode json) {
    return new Field(
        json.get("name").asText(),
        json.get("type").asText(),
        json.path("id").asInt(-1),
        json.path("form").asText("usual"),
        Json.map(json.path("children"), Field::of));
  }

  public Optional<Field> childFor(Column wanted) {
    return children.stream().filter(child -> child.column == wanted.id()).findFirst();
  }
}
