package tarn.trino;

import com.fasterxml.jackson.databind.JsonNode;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tarn.client.Column;

/** A column's default, which Trino holds as the SQL of a literal. */
final class Defaults {
  private static final Pattern QUOTED = Pattern.compile("([^']*)'(.*)'", Pattern.DOTALL);
  private static final Pattern TIMESTAMP = Pattern.compile("([-\\d]+)(?: +([\\d:.]+))? *(.*)");

  private Defaults() {}

  /** What a file that lacks the column holds, or null. */
  static Object value(Column column) {
    return column.fallback() == null ? null : Values.parse(Types.of(column), column.fallback());
  }

  static Optional<String> toSql(Column column) {
    return Optional.ofNullable(column.fallback()).map(text -> toSql(Types.of(column), text));
  }

  private static String toSql(Type type, String text) {
    return switch (type) {
      case VarcharType _ -> "'" + text.replace("'", "''") + "'";
      case VarbinaryType _ -> "X'" + text + "'";
      case TimestampType _, TimestampWithTimeZoneType _ ->
          "TIMESTAMP '" + text.replace('T', ' ').replace("Z", " UTC") + "'";
      case BooleanType _, TinyintType _, SmallintType _, IntegerType _, BigintType _ -> text;
      default -> type.getBaseName().toUpperCase(Locale.ROOT) + " '" + text + "'";
    };
  }

  /** Null for NULL. Trino has checked that the literal suits the type. */
  static JsonNode fromSql(Type type, String sql, ZoneId sessionZone) {
    if (sql.equalsIgnoreCase("null")) {
      return null;
    }
    Matcher quoted = QUOTED.matcher(sql);
    String text = quoted.matches() ? quoted.group(2).replace("''", "'") : sql;
    try {
      Object value =
          switch (type) {
            case TimestampType _ -> Values.ofInstant(type, instant(text, ZoneOffset.UTC));
            case TimestampWithTimeZoneType _ -> Values.ofInstant(type, instant(text, sessionZone));
            case VarbinaryType _ -> Values.parse(type, text.replace(" ", ""));
            default -> Values.parse(type, text);
          };
      return Values.spell(type, value).orElseThrow(IllegalArgumentException::new);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      throw new TrinoException(
          StandardErrorCode.NOT_SUPPORTED, "Tarn cannot keep the default " + sql, e);
    }
  }

  private static Instant instant(String text, ZoneId usualZone) {
    Matcher parts = TIMESTAMP.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException();
    }
    return LocalDate.parse(parts.group(1))
        .atTime(parts.group(2) == null ? LocalTime.MIDNIGHT : LocalTime.parse(parts.group(2)))
        .atZone(parts.group(3).isEmpty() ? usualZone : ZoneId.of(parts.group(3)))
        .toInstant();
  }
}
