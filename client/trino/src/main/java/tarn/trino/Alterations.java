package tarn.trino;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tarn.client.Column;
import tarn.client.Json;

/** Definitions of tables and columns, and changes of type, in the server's terms. */
final class Alterations {
  private final List<ObjectNode> operations = new ArrayList<>();

  private Alterations() {}

  static ObjectNode creation(ConnectorSession session, ConnectorTableMetadata table) {
    ObjectNode creation =
        Json.object(
            "name", Table.nameOf(table.getTable()),
            "columns", table.getColumns().stream().map(each -> column(session, each)).toList(),
            "comment", table.getComment().orElse(null));
    creation.putArray(TableProperties.CLUSTER_BY);
    table.getProperties().forEach((name, value) -> creation.setAll(Json.object(name, value)));
    return creation;
  }

  static ObjectNode column(ConnectorSession session, ColumnMetadata column) {
    Type type = Types.stored(column.getType());
    ZoneId zone = session.getTimeZoneKey().getZoneId();
    return Types.define(type)
        .setAll(
            Json.object(
                "name", column.getName(),
                "nullable", column.isNullable(),
                "comment", column.getComment().orElse(null),
                "default",
                    column
                        .getDefaultValue()
                        .map(sql -> Defaults.fromSql(type, sql, zone))
                        .orElse(null)));
  }

  /** Widens numbers, and adds, drops and moves the fields of rows, which it matches by name. */
  static List<ObjectNode> retype(List<String> path, Column column, Type wanted) {
    Alterations alterations = new Alterations();
    alterations.change(path, column, Types.stored(wanted));
    return alterations.operations;
  }

  private void change(List<String> path, Column column, Type wanted) {
    if (Types.of(column).equals(wanted)) {
      return;
    }
    if (wanted instanceof RowType row && column.type().equals("struct")) {
      changeFields(path, column, row.getFields());
    } else if (wanted instanceof ArrayType array && column.type().equals("list")) {
      change(below(path, "element"), column.children().getFirst(), array.getElementType());
    } else if (wanted instanceof MapType map && column.type().equals("map")) {
      change(below(path, "key"), column.children().getFirst(), map.getKeyType());
      change(below(path, "value"), column.children().getLast(), map.getValueType());
    } else {
      add("widen_column", "column", path, "to", Types.define(wanted).get("type"));
    }
  }

  private void changeFields(List<String> path, Column struct, List<RowType.Field> wanted) {
    List<Column> left = new ArrayList<>(struct.children());
    String previous = null;
    for (RowType.Field field : wanted) {
      ObjectNode defined = Types.field(field);
      String name = defined.get("name").asText();
      Boolean first = previous == null ? true : null;
      Column old = struct.child(name).orElse(null);
      if (old == null) {
        add("add_column", "parent", path, "column", defined, "first", first, "after", previous);
      } else {
        add("move_column", "column", below(path, name), "first", first, "after", previous);
        change(below(path, name), old, field.getType());
        left.remove(old);
      }
      previous = name;
    }
    left.forEach(old -> add("drop_column", "column", below(path, old.name())));
  }

  static List<String> below(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }

  private void add(String op, Object... members) {
    operations.add(Json.object(members).put("op", op));
  }
}
