package tarn.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DecimalType;
import tarn.client.Column;
import tarn.client.ParquetSchema;

/** Writes rows in a table's own types. Spark's encoder has no unsigned, uuid or time to give. */
final class RowEncoder extends WriteSupport<InternalRow> {
  private interface Encoder {
    void write(SpecializedGetters source, int index);
  }

  private final Column root;
  private final Encoder[] columns;
  private RecordConsumer out;

  RowEncoder(Column root) {
    this.root = root;
    this.columns = fields(root);
  }

  @Override
  @SuppressWarnings("deprecation")
  public WriteContext init(Configuration unused) {
    return new WriteContext(ParquetSchema.of(root), Map.of());
  }

  @Override
  public void prepareForWrite(RecordConsumer consumer) {
    out = consumer;
  }

  @Override
  public void write(InternalRow row) {
    out.startMessage();
    writeAll(columns, row);
    out.endMessage();
  }

  private static void writeAll(Encoder[] fields, InternalRow row) {
    for (int i = 0; i < fields.length; i++) {
      fields[i].write(row, i);
    }
  }

  private Encoder[] fields(Column parent) {
    Encoder[] fields = new Encoder[parent.children().size()];
    Arrays.setAll(fields, place -> field(parent.children().get(place), place));
    return fields;
  }

  private Encoder field(Column column, int place) {
    Encoder value = column.children().isEmpty() ? leaf(column) : group(column);
    return (source, i) -> {
      if (!source.isNullAt(i)) {
        out.startField(column.name(), place);
        value.write(source, i);
        out.endField(column.name(), place);
      } else if (!column.nullable()) {
        throw misfit(column, "NULL");
      }
    };
  }

  private Encoder group(Column column) {
    Encoder[] parts = fields(column);
    String entry = ParquetSchema.entryName(column);
    return (source, i) -> {
      out.startGroup();
      switch (column.type()) {
        case "struct" -> writeAll(parts, source.getStruct(i, parts.length));
        case "list" -> writeEntries(entry, parts, List.of(source.getArray(i)));
        default -> {
          MapData map = source.getMap(i);
          writeEntries(entry, parts, List.of(map.keyArray(), map.valueArray()));
        }
      }
      out.endGroup();
    };
  }

  private void writeEntries(String name, Encoder[] parts, List<ArrayData> values) {
    int count = values.get(0).numElements();
    if (count == 0) {
      return;
    }
    out.startField(name, 0);
    for (int i = 0; i < count; i++) {
      out.startGroup();
      for (int part = 0; part < parts.length; part++) {
        parts[part].write(values.get(part), i);
      }
      out.endGroup();
    }
    out.endField(name, 0);
  }

  private Encoder leaf(Column column) {
    return switch (column.kind()) {
      case "boolean" -> (row, i) -> out.addBoolean(row.getBoolean(i));
      case "int8" -> (row, i) -> out.addInteger(row.getByte(i));
      case "int16" -> (row, i) -> out.addInteger(row.getShort(i));
      case "int32", "date" -> (row, i) -> out.addInteger(row.getInt(i));
      case "uint8" -> (row, i) -> out.addInteger(unsigned(column, row.getShort(i), 8));
      case "uint16" -> (row, i) -> out.addInteger(unsigned(column, row.getInt(i), 16));
      case "uint32" -> (row, i) -> out.addInteger(unsigned(column, row.getLong(i), 32));
      case "uint64" -> (row, i) -> out.addLong(unsigned(column, unscaled(row, i, 20, 0)));
      case "float" -> (row, i) -> out.addFloat(row.getFloat(i));
      case "double" -> (row, i) -> out.addDouble(row.getDouble(i));
      case "decimal" -> decimal(column);
      case "string" -> (row, i) -> addBytes(text(column, row.getUTF8String(i).getBytes()));
      case "binary" -> (row, i) -> addBytes(row.getBinary(i));
      case "uuid" -> (row, i) -> addBytes(uuid(column, row.getUTF8String(i).toString()));
      case "time", "time_ns" -> (row, i) -> out.addLong(time(column, row.getLong(i)));
      default -> (row, i) -> out.addLong(row.getLong(i));
    };
  }

  private void addBytes(byte[] bytes) {
    out.addBinary(Binary.fromReusedByteArray(bytes));
  }

  private Encoder decimal(Column column) {
    DecimalType type = (DecimalType) Types.of(column);
    int digits = type.precision();
    int scale = type.scale();
    return switch (ParquetSchema.physical(column)) {
      case INT32 ->
          (row, i) -> out.addInteger((int) row.getDecimal(i, digits, scale).toUnscaledLong());
      case INT64 -> (row, i) -> out.addLong(row.getDecimal(i, digits, scale).toUnscaledLong());
      default -> (row, i) -> addBytes(signExtended(unscaled(row, i, digits, scale)));
    };
  }

  private static BigInteger unscaled(SpecializedGetters row, int i, int digits, int scale) {
    return row.getDecimal(i, digits, scale).toJavaBigDecimal().unscaledValue();
  }

  private static byte[] signExtended(BigInteger number) {
    byte[] least = number.toByteArray();
    byte[] bytes = new byte[ParquetSchema.FIXED_BYTES];
    Arrays.fill(bytes, (byte) (number.signum() < 0 ? -1 : 0));
    System.arraycopy(least, 0, bytes, bytes.length - least.length, least.length);
    return bytes;
  }

  private static int unsigned(Column column, long number, int bits) {
    if (number >>> bits != 0) {
      throw misfit(column, number);
    }
    return (int) number;
  }

  private static long unsigned(Column column, BigInteger number) {
    if (number.signum() < 0 || number.bitLength() > Long.SIZE) {
      throw misfit(column, number);
    }
    return number.longValue();
  }

  /** Spark lets any bytes be a string. Other readers would refuse the whole file. */
  private static byte[] text(Column column, byte[] bytes) {
    for (byte unit : bytes) {
      if (unit < 0) {
        if (!Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8))) {
          throw misfit(column, "bytes that are not UTF-8");
        }
        break;
      }
    }
    return bytes;
  }

  private static byte[] uuid(Column column, String text) {
    if (!Values.UUID.matcher(text.toLowerCase(Locale.ROOT)).matches()) {
      throw misfit(column, "a string that is no uuid");
    }
    return HexFormat.of().parseHex(text.replace("-", ""));
  }

  private static long time(Column column, long ticks) {
    if (!Values.isTimeOfDay(column.type(), ticks)) {
      throw misfit(column, ticks);
    }
    return ticks;
  }

  private static IllegalArgumentException misfit(Column column, Object value) {
    return new IllegalArgumentException(
        "the column " + column.name() + " of type " + column.type() + " cannot hold " + value);
  }
}
