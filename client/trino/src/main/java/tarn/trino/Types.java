package tarn.trino;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableBiMap;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeOperators;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarcharType;
import java.util.List;
import java.util.Optional;
import tarn.client.Column;
import tarn.client.Json;

/** Tarn's types as Trino's, and the reverse. */
final class Types {
  private static final TypeOperators OPERATORS = new TypeOperators();
  private static final ImmutableBiMap<String, Type> SHARED =
      ImmutableBiMap.<String, Type>builder()
          .put("boolean", BOOLEAN)
          .put("int8", TINYINT)
          .put("int16", SMALLINT)
          .put("int32", INTEGER)
          .put("int64", BIGINT)
          .put("float", REAL)
          .put("double", DOUBLE)
          .put("string", VARCHAR)
          .put("binary", VARBINARY)
          .put("uuid", UuidType.UUID)
          .put("date", DateType.DATE)
          .put("time", TimeType.TIME_MICROS)
          .put("time_ns", TimeType.TIME_NANOS)
          .put("timestamp", TimestampType.TIMESTAMP_MICROS)
          .put("timestamp_ns", TimestampType.TIMESTAMP_NANOS)
          .put("timestamptz", TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS)
          .put("timestamptz_ns", TimestampWithTimeZoneType.TIMESTAMP_TZ_NANOS)
          .buildOrThrow();

  private Types() {}

  static Type of(Column column) {
    List<Column> parts = column.children();
    return switch (column.kind()) {
      case "struct" ->
          RowType.from(parts.stream().map(part -> RowType.field(part.name(), of(part))).toList());
      case "list" -> new ArrayType(of(parts.getFirst()));
      case "map" -> map(of(parts.getFirst()), of(parts.getLast()));
      case "decimal" -> DecimalType.createDecimalType(column.width(), column.scale());
      case "uint8" -> SMALLINT;
      case "uint16" -> INTEGER;
      case "uint32" -> BIGINT;
      case "uint64" -> DecimalType.createDecimalType(20);
      default ->
          Optional.ofNullable(SHARED.get(column.type()))
              .orElseThrow(() -> Errors.unsupported("Unsupported Tarn type: " + column.type()));
    };
  }

  static MapType map(Type key, Type value) {
    return new MapType(key, value, OPERATORS);
  }

  /** The type that a column has if it is declared as this one. */
  static Type stored(Type declared) {
    return switch (declared) {
      case RowType row ->
          RowType.from(
              row.getFields().stream()
                  .map(field -> new RowType.Field(field.getName(), stored(field.getType())))
                  .toList());
      case ArrayType array -> new ArrayType(stored(array.getElementType()));
      case MapType map -> map(stored(map.getKeyType()), stored(map.getValueType()));
      case VarcharType _, CharType _ -> VARCHAR;
      case TimeType time -> TimeType.createTimeType(digits(time.getPrecision()));
      case TimestampType time -> TimestampType.createTimestampType(digits(time.getPrecision()));
      case TimestampWithTimeZoneType time ->
          TimestampWithTimeZoneType.createTimestampWithTimeZoneType(digits(time.getPrecision()));
      default -> declared;
    };
  }

  private static int digits(int declared) {
    return declared <= 6 ? 6 : Math.max(declared, 9);
  }

  /** The server's form of a column, without its name. */
  static ObjectNode define(Type declared) {
    ObjectNode column = Json.object("nullable", true);
    return switch (stored(declared)) {
      case RowType row ->
          column.setAll(
              Json.object(
                  "type", "struct", "fields", row.getFields().stream().map(Types::field).toList()));
      case ArrayType array ->
          column.put("type", "list").set("element", define(array.getElementType()));
      case MapType map ->
          column.setAll(
              Json.object(
                  "type", "map",
                  "key", define(map.getKeyType()).put("nullable", false),
                  "value", define(map.getValueType())));
      case DecimalType decimal ->
          column.put("type", "decimal(" + decimal.getPrecision() + "," + decimal.getScale() + ")");
      case Type leaf when SHARED.containsValue(leaf) ->
          column.put("type", SHARED.inverse().get(leaf));
      default -> throw Errors.unsupported("Unsupported column type: " + declared.getDisplayName());
    };
  }

  static ObjectNode field(RowType.Field field) {
    String name =
        field.getName().orElseThrow(() -> Errors.unsupported("A row's fields must have names"));
    return define(field.getType()).put("name", name);
  }
}
