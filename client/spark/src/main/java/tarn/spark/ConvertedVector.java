package tarn.spark;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.function.IntToLongFunction;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * A view of the reader's vector in the table's type, without the deleted rows. It copies nothing.
 */
final class ConvertedVector extends ColumnVector {
  private final WritableColumnVector source;
  private final int[] rows;
  private final List<ColumnVector> children;
  private final IntToLongFunction whole;
  private final boolean isUuid;

  /** The owner refills {@code rows} for each batch. Null stands for all rows. */
  ConvertedVector(Conversion conversion, ColumnVector source, int[] rows) {
    super(conversion.type());
    this.source = (WritableColumnVector) source;
    this.rows = rows;
    // A struct's fields go row by row with it, while a list's items are found by offset.
    this.children = conversion.members(source::getChild, type instanceof StructType ? rows : null);
    this.isUuid = conversion.column().type().equals("uuid");
    IntToLongFunction stored = wholeNumbers(source);
    long from = conversion.storedTick();
    long to = Values.tick(conversion.column().type());
    // The server has checked that no value is cut or overflows.
    this.whole =
        from == to
            ? stored
            : from > to
                ? row -> stored.applyAsLong(row) * (from / to)
                : row -> stored.applyAsLong(row) / (to / from);
  }

  private static IntToLongFunction wholeNumbers(ColumnVector source) {
    DataType type = source.dataType();
    if (type instanceof DecimalType decimal) {
      return row -> source.getDecimal(row, decimal.precision(), decimal.scale()).toLong();
    }
    if (type instanceof ByteType) {
      return source::getByte;
    }
    if (type instanceof ShortType) {
      return source::getShort;
    }
    return type instanceof IntegerType || type instanceof DateType
        ? source::getInt
        : source::getLong;
  }

  private int at(int row) {
    return rows == null ? row : rows[row];
  }

  @Override
  public boolean hasNull() {
    return source.hasNull();
  }

  /** It may count deleted rows too. */
  @Override
  public int numNulls() {
    return source.numNulls();
  }

  @Override
  public boolean isNullAt(int row) {
    return source.isNullAt(at(row));
  }

  @Override
  public boolean getBoolean(int row) {
    return source.getBoolean(at(row));
  }

  @Override
  public byte getByte(int row) {
    return (byte) getLong(row);
  }

  @Override
  public short getShort(int row) {
    return (short) getLong(row);
  }

  @Override
  public int getInt(int row) {
    return (int) getLong(row);
  }

  @Override
  public long getLong(int row) {
    return isNullAt(row) ? 0 : whole.applyAsLong(at(row));
  }

  @Override
  public float getFloat(int row) {
    return source.getFloat(at(row));
  }

  @Override
  public double getDouble(int row) {
    return source.dataType() instanceof FloatType ? getFloat(row) : source.getDouble(at(row));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    }
    if (!(source.dataType() instanceof DecimalType stored)) {
      return Decimal.apply(BigDecimal.valueOf(getLong(row)), precision, scale);
    }
    Decimal value = source.getDecimal(at(row), stored.precision(), stored.scale());
    return stored.equals(type) ? value : Decimal.apply(value.toJavaBigDecimal(), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    if (!isUuid || isNullAt(row)) {
      return source.getUTF8String(at(row));
    }
    ByteBuffer bytes = ByteBuffer.wrap(getBinary(row));
    return UTF8String.fromString(new UUID(bytes.getLong(), bytes.getLong()).toString());
  }

  @Override
  public byte[] getBinary(int row) {
    return source.getBinary(at(row));
  }

  @Override
  public ColumnarArray getArray(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarArray(
            getChild(0), source.getArrayOffset(at(row)), source.getArrayLength(at(row)));
  }

  @Override
  public ColumnarMap getMap(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarMap(
            getChild(0),
            getChild(1),
            source.getArrayOffset(at(row)),
            source.getArrayLength(at(row)));
  }

  @Override
  public ColumnVector getChild(int place) {
    return children.get(place);
  }

  /** The reader owns the memory. */
  @Override
  public void close() {}
}
