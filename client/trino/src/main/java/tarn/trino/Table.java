package tarn.trino;

import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tarn.client.Column;

/**
 * A table at one version, and what a scan wants of it.
 *
 * @param name as Tarn has it
 * @param isPast whether the query named the version
 * @param constraint which rules out files and row groups; Trino still filters the rows
 * @param projected only so that Trino can tell when there is no more to push down
 */
public record Table(
    String name,
    long version,
    boolean isPast,
    int schemaVersion,
    Column root,
    TupleDomain<ColumnRef> constraint,
    Set<ColumnRef> projected)
    implements ConnectorTableHandle {

  static String nameOf(SchemaTableName name) {
    if (name.getSchemaName().contains(".")) {
      throw Errors.unsupported("A Tarn namespace has no dot in its name: " + name.getSchemaName());
    }
    return name.getSchemaName() + "." + name.getTableName();
  }

  static SchemaTableName trinoName(String name) {
    int dot = name.indexOf('.');
    return new SchemaTableName(name.substring(0, dot), name.substring(dot + 1));
  }

  Table narrowed(TupleDomain<ColumnRef> narrower, Set<ColumnRef> columns) {
    return new Table(name, version, isPast, schemaVersion, root, narrower, columns);
  }

  @Override
  public String toString() {
    List<ColumnRef> filtered = List.copyOf(constraint.getDomains().orElse(Map.of()).keySet());
    return name + "@" + version + (filtered.isEmpty() ? "" : " pruned by " + filtered);
  }
}
