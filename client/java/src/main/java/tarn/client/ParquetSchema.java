package tarn.client;

import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timeType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.uuidType;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FLOAT;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;

/** A table's columns in Parquet's types, so that a file needs no mapping. */
public final class ParquetSchema {
  public static final int FIXED_BYTES = 16; // of a uuid, and of a decimal that no long holds

  private ParquetSchema() {}

  public static MessageType of(Column root) {
    return new MessageType("tarn", fields(root));
  }

  private static Type[] fields(Column parent) {
    return parent.children().stream().map(ParquetSchema::field).toArray(Type[]::new);
  }

  private static Type field(Column column) {
    Repetition repetition = column.nullable() ? Repetition.OPTIONAL : Repetition.REQUIRED;
    if (column.children().isEmpty()) {
      PrimitiveTypeName physical = physical(column);
      return Types.primitive(physical, repetition)
          .length(physical == FIXED_LEN_BYTE_ARRAY ? FIXED_BYTES : 0)
          .as(logical(column))
          .named(column.name());
    }
    var group = Types.buildGroup(repetition);
    if (column.type().equals("struct")) {
      return group.addFields(fields(column)).named(column.name());
    }
    return group
        .as(column.type().equals("list") ? listType() : mapType())
        .repeatedGroup()
        .addFields(fields(column))
        .named(entryName(column))
        .named(column.name());
  }

  /** Of the repeated group within a list or a map. */
  public static String entryName(Column column) {
    return column.type().equals("list") ? "list" : "key_value";
  }

  public static PrimitiveTypeName physical(Column column) {
    return switch (column.kind()) {
      case "boolean" -> BOOLEAN;
      case "int8", "int16", "int32", "uint8", "uint16", "uint32", "date" -> INT32;
      case "float" -> FLOAT;
      case "double" -> DOUBLE;
      case "string", "binary" -> BINARY;
      case "uuid" -> FIXED_LEN_BYTE_ARRAY;
      case "decimal" ->
          column.width() <= 9 ? INT32 : column.width() <= 18 ? INT64 : FIXED_LEN_BYTE_ARRAY;
      default -> INT64;
    };
  }

  private static LogicalTypeAnnotation logical(Column column) {
    TimeUnit unit = column.type().endsWith("_ns") ? TimeUnit.NANOS : TimeUnit.MICROS;
    return switch (column.kind()) {
      case "int8", "int16" -> intType(column.width(), true);
      case "uint8", "uint16", "uint32", "uint64" -> intType(column.width(), false);
      case "string" -> stringType();
      case "uuid" -> uuidType();
      case "date" -> dateType();
      case "time", "time_ns" -> timeType(false, unit);
      case "timestamp", "timestamp_ns" -> timestampType(false, unit);
      case "timestamptz", "timestamptz_ns" -> timestampType(true, unit);
      case "decimal" -> decimalType(column.scale(), column.width());
      default -> null;
    };
  }
}
