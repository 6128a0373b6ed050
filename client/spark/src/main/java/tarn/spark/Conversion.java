package tarn.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;
import tarn.client.Column;
import tarn.client.Field;

/**
 * How a column comes from one file's field, which is found by id and never by name.
 *
 * @param type what Spark wants, which may be only some of a struct's fields
 * @param field null if the file has no values for it
 * @param stored what to ask the Parquet reader for, in the file's names
 * @param parts one for each of the wanted fields, or for the element, or the key and the value
 */
record Conversion(
    Column column, DataType type, Field field, DataType stored, List<Conversion> parts) {
  /** Spark cannot read the field as the file has it. */
  static final class Impossible extends RuntimeException {
    Impossible(Column column) {
      super(
          "the column "
              + column.name()
              + " has changed its type since the table was loaded; load it again");
    }
  }

  static final Conversion POSITION =
      of(
          Column.unnamed("int64"),
          DataTypes.LongType,
          new Field("", "int64", 0, "usual", List.of()));

  static Conversion of(Column column, DataType type, Field field) {
    if (type instanceof StructType struct) {
      return ofStruct(column, struct, field);
    }
    if (type instanceof ArrayType array) {
      Conversion element = ofPart(column, array.elementType(), field, 0);
      return new Conversion(
          column, type, field, new ArrayType(element.stored, true), List.of(element));
    }
    if (type instanceof MapType map) {
      Conversion key = ofPart(column, map.keyType(), field, 0);
      Conversion value = ofPart(column, map.valueType(), field, 1);
      return new Conversion(
          column, type, field, new MapType(key.stored, value.stored, true), List.of(key, value));
    }
    if (field.form().equals("other")
        || (field.form().equals("int96") && Values.tick(column.type()) == 1)
        || !Types.holds(column.type(), field.type())) {
      throw new Impossible(column);
    }
    return new Conversion(column, type, field, storedLeaf(field), List.of());
  }

  private static Conversion ofPart(Column parent, DataType type, Field field, int place) {
    Field part = field.children().get(place);
    if (part.form().equals("null")) {
      throw new Impossible(parent);
    }
    return of(parent.children().get(place), type, part);
  }

  private static Conversion ofStruct(Column column, StructType type, Field field) {
    List<Conversion> parts = new ArrayList<>();
    StructType stored = new StructType();
    for (StructField wanted : type.fields()) {
      Column child = column.child(wanted.name()).orElseThrow();
      Field found = field.childFor(child).orElse(null);
      if (found != null && found.form().equals("null")) { // which is not to lack the column
        child = Column.unnamed(child.type());
        found = null;
      }
      Conversion part =
          found == null
              ? new Conversion(child, wanted.dataType(), null, null, List.of())
              : of(child, wanted.dataType(), found);
      parts.add(part);
      stored = found == null ? stored : stored.add(found.name(), part.stored);
    }
    if (stored.isEmpty() && column.id() != 0) { // only a field can show where the struct is NULL
      Field witness =
          field.children().stream()
              .filter(f -> f.children().isEmpty() && f.form().equals("usual"))
              .findFirst()
              .orElseThrow(() -> new Impossible(column));
      stored = stored.add(witness.name(), storedLeaf(witness));
    }
    return new Conversion(column, type, field, stored, parts);
  }

  private static DataType storedLeaf(Field field) {
    return switch (field.form()) {
      case "int96" -> DataTypes.TimestampType;
      case "millis" -> field.type().equals("time") ? DataTypes.IntegerType : DataTypes.LongType;
      default -> field.type().equals("uuid") ? DataTypes.BinaryType : Types.ofLeaf(field.type());
    };
  }

  /** The nanoseconds that the field's times count in, as they come from the reader. */
  long storedTick() {
    return field.form().equals("millis") ? 1_000_000 : Values.tick(field.type());
  }

  /** Whether the reader's vector can be passed on. */
  boolean changesNothing() {
    if (field == null) {
      return false;
    }
    return parts.isEmpty()
        ? type.equals(stored) && storedTick() == Values.tick(column.type())
        : parts.stream().allMatch(Conversion::changesNothing);
  }

  /** The parts' vectors, from those that were read. Unless it is null, {@code rows} picks rows. */
  List<ColumnVector> members(IntFunction<ColumnVector> read, int[] rows) {
    List<ColumnVector> members = new ArrayList<>();
    int place = 0;
    for (Conversion part : parts) {
      if (part.field == null) {
        members.add(constant(part.type, Values.fallback(part.column)));
      } else {
        ColumnVector source = read.apply(place++);
        members.add(
            rows == null && part.changesNothing()
                ? source
                : new ConvertedVector(part, source, rows));
      }
    }
    return members;
  }

  static ColumnVector constant(DataType type, Object value) {
    ConstantColumnVector vector = new ConstantColumnVector(0, type);
    if (value == null) {
      vector.setNull();
    } else if (value instanceof Boolean truth) {
      vector.setBoolean(truth);
    } else if (value instanceof Decimal decimal) {
      vector.setDecimal(decimal, ((DecimalType) type).precision());
    } else if (value instanceof Number number) {
      vector.setByte(number.byteValue());
      vector.setShort(number.shortValue());
      vector.setInt(number.intValue());
      vector.setLong(number.longValue());
      vector.setFloat(number.floatValue());
      vector.setDouble(number.doubleValue());
    } else if (value instanceof UTF8String text) {
      vector.setUtf8String(text);
    } else {
      vector.setBinary((byte[]) value);
    }
    return vector;
  }
}
