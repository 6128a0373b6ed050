package tarn.spark;

import static java.time.ZoneOffset.UTC;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;
import tarn.client.Column;
import tarn.client.Json;

/** Values as Catalyst holds them, and as the server spells them. */
final class Values {
  static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  private static final long NANOS_A_DAY = 86_400_000_000_000L;

  private Values() {}

  /** How many nanoseconds a time or a timestamp of this type counts in. */
  static long tick(String type) {
    return type.endsWith("_ns") ? 1 : 1000;
  }

  static boolean isTimeOfDay(String type, long ticks) {
    return ticks >= 0 && ticks < NANOS_A_DAY / tick(type);
  }

  /** Empty if the server has no way to say exactly this. */
  static Optional<JsonNode> spell(String type, Object value) {
    if (value == null) {
      return Optional.of(NullNode.instance);
    }
    if (value instanceof byte[] bytes) {
      return Optional.of(Json.object("hex", HexFormat.of().formatHex(bytes)));
    }
    return Optional.ofNullable(text(type, value)).map(TextNode::new);
  }

  private static String text(String type, Object value) {
    if (value instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal().toPlainString();
    }
    String text = value.toString();
    return switch (type) {
      case "float" -> Double.toString((Float) value);
      case "string" ->
          UTF8String.fromString(text).equals(value) && !text.contains("\0") ? text : null;
      case "uuid" -> UUID.matcher(text).matches() ? text : null;
      case "date" -> withinYears(LocalDate.ofEpochDay((Integer) value).toString());
      case "time", "time_ns" ->
          isTimeOfDay(type, (Long) value)
              ? LocalTime.ofNanoOfDay((Long) value * tick(type)).toString()
              : null;
      case "timestamp", "timestamp_ns", "timestamptz", "timestamptz_ns" ->
          withinYears(
              LocalDateTime.ofInstant(Instant.EPOCH.plus((Long) value, unit(type)), UTC)
                  .toString());
      default -> text;
    };
  }

  private static String withinYears(String time) {
    return time.matches("(?!0000)\\d{4}-.*") ? time : null;
  }

  private static ChronoUnit unit(String type) {
    return tick(type) == 1 ? ChronoUnit.NANOS : ChronoUnit.MICROS;
  }

  /** What a file that lacks the column holds. */
  static Object fallback(Column column) {
    String text = column.fallback();
    if (text == null) {
      return null;
    }
    if (Types.of(column) instanceof DecimalType type) {
      return Decimal.apply(new BigDecimal(text), type.precision(), type.scale());
    }
    return switch (column.type()) {
      case "boolean" -> Boolean.valueOf(text);
      case "int8" -> Byte.valueOf(text);
      case "int16", "uint8" -> Short.valueOf(text);
      case "int32", "uint16" -> Integer.valueOf(text);
      case "int64", "uint32" -> Long.valueOf(text);
      case "float" -> Float.valueOf(text);
      case "double" -> Double.valueOf(text);
      case "string", "uuid" -> UTF8String.fromString(text);
      case "binary" -> HexFormat.of().parseHex(text);
      case "date" -> Integer.valueOf((int) LocalDate.parse(text).toEpochDay());
      case "time", "time_ns" -> LocalTime.parse(text).toNanoOfDay() / tick(column.type());
      default -> ticksOf(LocalDateTime.parse(text.replace("Z", "")).toInstant(UTC), column.type());
    };
  }

  private static long ticksOf(Instant time, String type) {
    return time.getEpochSecond() * (1_000_000_000 / tick(type)) + time.getNano() / tick(type);
  }
}
