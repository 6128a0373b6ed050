package tarn.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import tarn.client.Column;

/**
 * Puts a stream's rows into a table's columns and types. Spark does that for every other write, but
 * hands a sink whatever the query gives.
 *
 * @param values one for each of the table's columns, or none if the rows fit as they are
 */
record Alignment(List<Expression> values) implements Serializable {
  static final Alignment NONE = new Alignment(List.of());

  /** By name. Unless new names mean new columns, one may also stand in a column's place. */
  static Alignment of(StructType given, Column table, boolean mergesSchema) {
    List<Column> columns = table.children();
    Expression[] values = new Expression[columns.size()];
    boolean isInPlace = isInPlace(given, Types.struct(table));
    for (int i = 0; i < given.length(); i++) {
      StructField field = given.fields()[i];
      int named = table.child(field.name()).map(columns::indexOf).orElse(-1);
      int place = named < 0 && isInPlace && !mergesSchema ? i : named;
      if (place < 0 || values[place] != null) {
        throw new IllegalArgumentException(
            "the table has no column for the stream's '%s'; add one with ALTER TABLE"
                .formatted(field.name()));
      }
      values[place] = convert(new BoundReference(i, field.dataType(), true), columns.get(place));
    }
    if (isInPlace && Arrays.stream(values).allMatch(BoundReference.class::isInstance)) {
      return NONE;
    }
    List<Expression> all = new ArrayList<>();
    for (int i = 0; i < values.length; i++) {
      Column column = columns.get(i);
      all.add(
          values[i] != null ? values[i] : new Literal(Values.fallback(column), Types.of(column)));
    }
    return new Alignment(all);
  }

  /** As an INSERT would, so a value that overflows fails the write. */
  private static Expression convert(Expression value, Column column) {
    DataType from = value.dataType();
    DataType to = Types.of(column).asNullable();
    if (from.asNullable().equals(to)) {
      return value;
    }
    if (!Cast.canANSIStoreAssign(from, to) || !keepsPlaces(from, to)) {
      throw new IllegalArgumentException(
          "the column '%s' is %s, but the stream gives it %s"
              .formatted(column.name(), to.sql(), from.sql()));
    }
    return new Cast(value, to, Option.apply(SQLConf.get().sessionLocalTimeZone()), EvalMode.ANSI());
  }

  /** Whether they have as many fields, and no name stands at two different places. */
  private static boolean isInPlace(StructType from, StructType to) {
    List<String> names = List.of(to.fieldNames());
    String[] given = from.fieldNames();
    return given.length == names.size()
        && IntStream.range(0, given.length)
            .allMatch(
                i ->
                    given[i].equalsIgnoreCase(names.get(i))
                        || names.stream().noneMatch(given[i]::equalsIgnoreCase));
  }

  /** A cast matches the fields of structs by their places. */
  private static boolean keepsPlaces(DataType from, DataType to) {
    if (from instanceof StructType a && to instanceof StructType b) {
      return isInPlace(a, b)
          && IntStream.range(0, a.length())
              .allMatch(i -> keepsPlaces(a.fields()[i].dataType(), b.fields()[i].dataType()));
    }
    if (from instanceof ArrayType a && to instanceof ArrayType b) {
      return keepsPlaces(a.elementType(), b.elementType());
    }
    if (from instanceof MapType a && to instanceof MapType b) {
      return keepsPlaces(a.keyType(), b.keyType()) && keepsPlaces(a.valueType(), b.valueType());
    }
    return true;
  }

  InternalRow apply(InternalRow row) {
    if (values.isEmpty()) {
      return row;
    }
    Object[] cells = new Object[values.size()];
    Arrays.setAll(cells, i -> values.get(i).eval(row));
    return new GenericInternalRow(cells);
  }
}
