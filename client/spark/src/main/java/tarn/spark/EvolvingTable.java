package tarn.spark;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.connector.catalog.SupportsSchemaEvolution;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import tarn.client.Column;
import tarn.client.Tarn;

/** Tells Spark which changes to make WITH SCHEMA EVOLUTION. It is not in the jar for 3.5. */
final class EvolvingTable extends TarnTable implements SupportsSchemaEvolution {
  EvolvingTable(Tarn tarn, JsonNode description) {
    super(tarn, description);
  }

  /**
   * Where this says no, Spark casts the values to the column's type. So it says so only if they fit
   * that, and leaves the server to make any other change or refuse it.
   */
  @Override
  public boolean supportsColumnChange(TableChange.ColumnChange change) {
    if (!(change instanceof TableChange.UpdateColumnType update)) {
      return true;
    }
    Column column = root();
    for (String name : update.fieldNames()) {
      column = column.child(name).orElseThrow();
    }
    DataType given = update.newDataType();
    boolean isReal = column.type().equals("float") || column.type().equals("double");
    return !Cast.canUpCast(given, Types.of(column)) && !(isReal && given instanceof DecimalType);
  }
}
