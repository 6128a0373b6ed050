package tarn.trino;

import static io.trino.spi.type.VarbinaryType.VARBINARY;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.DateTimeEncoding;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.RealType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import tarn.client.Json;

/** Values as Trino holds them, and as the server spells them. */
final class Values {
  private static final long NANOS_A_SECOND = 1_000_000_000;

  private Values() {}

  /** Empty if the server has no way to say exactly this. */
  static Optional<JsonNode> spell(Type type, Object value) {
    if (type.equals(VARBINARY)) {
      return Optional.of(Json.object("hex", HexFormat.of().formatHex(((Slice) value).getBytes())));
    }
    return Optional.ofNullable(text(type, value)).map(TextNode::new);
  }

  private static String text(Type type, Object value) {
    return switch (type) {
      case RealType _ -> Double.toString(Float.intBitsToFloat(((Long) value).intValue()));
      case DecimalType _ -> number(type, value).toPlainString();
      case VarcharType _ -> {
        Slice bytes = (Slice) value;
        String text = bytes.toStringUtf8();
        yield Slices.utf8Slice(text).equals(bytes) && !text.contains("\0") ? text : null;
      }
      case UuidType _ -> UuidType.trinoUuidToJavaUuid((Slice) value).toString();
      case DateType _ -> withinYears(LocalDate.ofEpochDay((Long) value).toString());
      case TimeType _ -> LocalTime.ofNanoOfDay((Long) value / 1000).toString();
      case TimestampType _, TimestampWithTimeZoneType _ ->
          withinYears(LocalDateTime.ofInstant(instant(type, value), ZoneOffset.UTC).toString());
      default -> value.toString();
    };
  }

  private static String withinYears(String time) {
    return time.charAt(4) == '-' && time.charAt(0) != '-' && !time.startsWith("0000") ? time : null;
  }

  /** The reverse of {@link #spell}, with bytes in hex. A time may have an offset. */
  static Object parse(Type type, String text) {
    return switch (type) {
      case BooleanType _ -> Boolean.valueOf(text);
      case RealType _ -> (long) Float.floatToIntBits(Float.parseFloat(text));
      case DoubleType _ -> Double.valueOf(text);
      case VarcharType _ -> Slices.utf8Slice(text);
      case VarbinaryType _ -> Slices.wrappedBuffer(HexFormat.of().parseHex(text));
      case UuidType _ -> UuidType.javaUuidToTrinoUuid(UUID.fromString(text));
      case DateType _ -> LocalDate.parse(text).toEpochDay();
      case TimeType _ -> LocalTime.parse(text).toNanoOfDay() * 1000;
      case TimestampType _ -> ofInstant(type, LocalDateTime.parse(text).toInstant(ZoneOffset.UTC));
      case TimestampWithTimeZoneType _ -> ofInstant(type, OffsetDateTime.parse(text).toInstant());
      default -> ofNumber(type, new BigDecimal(text));
    };
  }

  /** Of an integer or a decimal. */
  static BigDecimal number(Type type, Object value) {
    int scale = type instanceof DecimalType decimal ? decimal.getScale() : 0;
    return value instanceof Int128 wide
        ? new BigDecimal(wide.toBigInteger(), scale)
        : BigDecimal.valueOf((Long) value, scale);
  }

  static Object ofNumber(Type type, BigDecimal number) {
    if (!(type instanceof DecimalType decimal)) {
      return number.longValueExact();
    }
    BigInteger unscaled = number.setScale(decimal.getScale()).unscaledValue();
    return decimal.isShort() ? (Object) unscaled.longValueExact() : Int128.valueOf(unscaled);
  }

  /** Of a timestamp. One without a zone is taken to be in UTC. */
  static Instant instant(Type type, Object value) {
    return switch (value) {
      case LongTimestampWithTimeZone time ->
          Instant.ofEpochMilli(time.getEpochMillis()).plusNanos(time.getPicosOfMilli() / 1000);
      case LongTimestamp time ->
          ofTicks(time.getEpochMicros(), 1000).plusNanos(time.getPicosOfMicro() / 1000);
      case Long packed when type instanceof TimestampWithTimeZoneType ->
          Instant.ofEpochMilli(DateTimeEncoding.unpackMillisUtc(packed));
      default -> ofTicks((Long) value, 1000);
    };
  }

  /** A tick is so many nanoseconds. */
  static Instant ofTicks(long ticks, long tick) {
    long perSecond = NANOS_A_SECOND / tick;
    return Instant.ofEpochSecond(
        Math.floorDiv(ticks, perSecond), Math.floorMod(ticks, perSecond) * tick);
  }

  /** It throws ArithmeticException if they are too many. */
  static long ticks(Instant time, long tick) {
    long perSecond = NANOS_A_SECOND / tick;
    long borrow = time.getEpochSecond() < 0 ? 1 : 0; // so that the earliest does not overflow
    return Math.addExact(
        Math.multiplyExact(time.getEpochSecond() + borrow, perSecond),
        time.getNano() / tick - borrow * perSecond);
  }

  /** For the types of Tarn's columns, which have six digits or nine. */
  static Object ofInstant(Type type, Instant time) {
    int nanos = time.get(ChronoField.NANO_OF_SECOND);
    if (type instanceof TimestampType timestamp) {
      long micros = ticks(time, 1000);
      return timestamp.isShort() ? (Object) micros : new LongTimestamp(micros, nanos % 1000 * 1000);
    }
    return LongTimestampWithTimeZone.fromEpochMillisAndFraction(
        time.toEpochMilli(), nanos % 1_000_000 * 1000, TimeZoneKey.UTC_KEY);
  }
}
