package tarn.spark;

import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The hidden columns by which a scan's row can be deleted. */
record RowId(String name, DataType dataType) implements MetadataColumn {
  static final RowId FILE = new RowId("_tarn_file", DataTypes.StringType);
  static final RowId POSITION = new RowId("_tarn_position", DataTypes.LongType);

  static RowId[] values() {
    return new RowId[] {FILE, POSITION};
  }

  @Override
  public boolean isNullable() {
    return false;
  }
}
