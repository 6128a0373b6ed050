package tarn.trino;

import io.trino.plugin.base.projection.ApplyProjectionUtil;
import io.trino.spi.connector.Assignment;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Variable;
import io.trino.spi.session.PropertyMetadata;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Pushes fields of structs into a scan, so that their neighbours are not read. */
final class Projections {
  static final PropertyMetadata<Boolean> ENABLED =
      PropertyMetadata.booleanProperty(
          "projection_pushdown_enabled", "Read only the needed fields of a row", true, false);

  private Projections() {}

  static Optional<ProjectionApplicationResult<ConnectorTableHandle>> apply(
      Table table, List<ConnectorExpression> projections, Map<String, ColumnHandle> assignments) {
    Map<ConnectorExpression, Variable> variables = new HashMap<>();
    Map<ColumnRef, Assignment> outputs = new LinkedHashMap<>();
    Set<String> names = new HashSet<>(assignments.keySet());
    for (ConnectorExpression projection : projections) {
      for (var part : ApplyProjectionUtil.extractSupportedProjectedColumns(projection)) {
        var reach = ApplyProjectionUtil.createProjectedColumnRepresentation(part);
        String name = reach.getVariable().getName();
        ColumnRef column = (ColumnRef) assignments.get(name);
        if (column.path().isEmpty() && !reach.isVariable()) {
          return Optional.empty();
        }
        for (int index : reach.getDereferenceIndices()) {
          column = column.field(index);
        }
        while (!reach.isVariable() && !names.add(name)) {
          name += "_" + column.column().id();
        }
        outputs.putIfAbsent(column, new Assignment(name, column, part.getType()));
        variables.put(part, new Variable(outputs.get(column).getVariable(), part.getType()));
      }
    }
    if (outputs.keySet().equals(table.projected())) {
      return Optional.empty();
    }
    return Optional.of(
        new ProjectionApplicationResult<>(
            table.narrowed(table.constraint(), Set.copyOf(outputs.keySet())),
            projections.stream()
                .map(whole -> ApplyProjectionUtil.replaceWithNewVariables(whole, variables))
                .toList(),
            List.copyOf(outputs.values()),
            false));
  }
}
