package tarn.trino;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

import io.airlift.slice.Slice;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.function.UnaryOperator;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import tarn.client.Column;
import tarn.client.Field;

/** The values that Trino's Parquet code does not read or write by itself. */
final class Leaves {
  /** The type is the one that the reader is to take the file's field for. */
  record Reading(PrimitiveType type, Recoder recoder) {}

  private Leaves() {}

  /** The stored bits, whatever they stand for. */
  static Reading raw(PrimitiveType stored) {
    Type type =
        switch (stored.getPrimitiveTypeName()) {
          case BOOLEAN -> BOOLEAN;
          case INT32, INT64 -> BIGINT;
          case INT96 -> TimestampType.TIMESTAMP_MICROS;
          case FLOAT, DOUBLE -> DOUBLE;
          case BINARY, FIXED_LEN_BYTE_ARRAY -> VARBINARY;
        };
    return new Reading(stored.withLogicalTypeAnnotation(null), Recoder.same(type));
  }

  static Reading reading(Column column, Field mapped, PrimitiveType stored) {
    Type type = Types.of(column);
    UnaryOperator<Object> fromBits = fromBits(type, mapped, stored);
    if (fromBits != null) {
      Reading raw = raw(stored);
      return new Reading(raw.type, Recoder.leaf(raw.recoder.from(), type, fromBits));
    }
    Type own = Types.of(Column.unnamed(mapped.type()));
    boolean changesKind = (own instanceof DecimalType) != (type instanceof DecimalType);
    return new Reading(
        stored,
        changesKind
            ? Recoder.leaf(own, type, value -> Values.ofNumber(type, Values.number(own, value)))
            : Recoder.same(type));
  }

  /** Null if Trino can read it. */
  private static UnaryOperator<Object> fromBits(Type type, Field mapped, PrimitiveType stored) {
    boolean isFixed = stored.getPrimitiveTypeName() == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
    return switch (mapped.type()) {
      case "uint32" ->
          bits -> Values.ofNumber(type, BigDecimal.valueOf((Long) bits & 0xFFFF_FFFFL));
      case "uint64" ->
          bits -> Values.ofNumber(type, new BigDecimal(Long.toUnsignedString((Long) bits)));
      case "float" -> isFixed ? bits -> ofHalf(type, ((Slice) bits).getShort(0)) : null;
      case "time_ns" -> nanos -> (Long) nanos * 1000;
      case "timestamp", "timestamptz" ->
          mapped.form().equals("millis") && type instanceof TimestampWithTimeZoneType
              ? millis -> Values.ofInstant(type, Instant.ofEpochMilli((Long) millis))
              : null;
      default -> null;
    };
  }

  private static Object ofHalf(Type type, short bits) {
    float value = Float.float16ToFloat(bits);
    return type.equals(REAL)
        ? (Object) (long) Float.floatToIntBits(value)
        : (Object) (double) value;
  }

  /** It refuses a value that the column cannot hold. */
  static Recoder writing(Column column) {
    Type type = Types.of(column);
    return switch (column.type()) {
      case "uint8", "uint16", "uint32", "uint64" ->
          checked(column, column.width() < 64 ? INTEGER : BIGINT, value -> unsigned(column, value));
      case "time_ns" -> Recoder.leaf(type, BIGINT, picos -> (Long) picos / 1000);
      case "timestamp_ns", "timestamptz_ns" ->
          checked(column, BIGINT, time -> Values.ticks(Values.instant(type, time), 1));
      default -> Recoder.same(type);
    };
  }

  private static long unsigned(Column column, Object value) {
    BigInteger number =
        value instanceof Int128 wide ? wide.toBigInteger() : BigInteger.valueOf((Long) value);
    if (number.signum() < 0 || number.bitLength() > column.width()) {
      throw new ArithmeticException();
    }
    return column.width() < 64 ? number.intValue() : number.longValue();
  }

  private static Recoder checked(Column column, Type stored, UnaryOperator<Object> convert) {
    Type type = Types.of(column);
    return Recoder.leaf(
        type,
        stored,
        value -> {
          try {
            return convert.apply(value);
          } catch (ArithmeticException e) {
            throw new TrinoException(
                StandardErrorCode.NUMERIC_VALUE_OUT_OF_RANGE,
                "A value is out of range for %s, which is %s in Tarn"
                    .formatted(column.name(), column.type()),
                e);
          }
        });
  }
}
