package tarn.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import tarn.client.Column;
import tarn.client.Json;

/**
 * Spark's predicates as Tarn's filters. Deletes go by these, so one is given only if it means
 * exactly the same.
 *
 * @param takesMasked whether it may name a masked column, as a plan's may and a delete's may not
 */
record Filters(Column columns, boolean takesMasked) {
  private static final int MAX_TERMS = 5000; // within the server's limits, with room to spare
  private static final int MAX_DEPTH = 50;
  private static final Map<String, String> MIRRORED =
      Map.of("=", "=", "<>", "<>", "<=>", "<=>", "<", ">", "<=", ">=", ">", "<", ">=", "<=");

  /** The filter of the rows for which they all hold. */
  Optional<JsonNode> all(Predicate... predicates) {
    Expression[] terms =
        Arrays.stream(predicates)
            .filter(predicate -> !predicate.name().equals("ALWAYS_TRUE"))
            .toArray(Expression[]::new);
    if (terms.length == 0) {
      return Optional.of(new TextNode("true"));
    }
    return combine("AND", terms, 0).filter(json -> json.findValues("op").size() <= MAX_TERMS);
  }

  private Optional<JsonNode> translate(Expression expression, int depth) {
    if (!(expression instanceof Predicate predicate) || depth > MAX_DEPTH) {
      return Optional.empty();
    }
    String name = predicate.name();
    Expression[] operands = predicate.children();
    if (List.of("AND", "OR", "NOT").contains(name)) {
      return combine(name, operands, depth);
    }
    if (MIRRORED.containsKey(name) && operands[1] instanceof NamedReference column) {
      return test(MIRRORED.get(name), column, List.of(operands[0]));
    }
    return operands.length > 0 && operands[0] instanceof NamedReference column
        ? test(name, column, List.of(operands).subList(1, operands.length))
        : Optional.empty();
  }

  private Optional<JsonNode> combine(String name, Expression[] operands, int depth) {
    ArrayNode args = Json.array();
    for (Expression term : flatten(name, operands).toList()) {
      Optional<JsonNode> arg = translate(term, depth + 1);
      if (arg.isEmpty()) {
        return arg;
      }
      args.add(arg.get());
    }
    return Optional.of(Json.object("op", name.toLowerCase(Locale.ROOT), "args", args));
  }

  /** Spark nests a chain of ANDs or ORs as deep as it is long. */
  private static Stream<Expression> flatten(String name, Expression[] operands) {
    return Arrays.stream(operands)
        .flatMap(
            term ->
                term instanceof Predicate inner && inner.name().equals(name) && !name.equals("NOT")
                    ? flatten(name, inner.children())
                    : Stream.of(term));
  }

  private Optional<JsonNode> test(String name, NamedReference reference, List<Expression> given) {
    String[] path = reference.fieldNames();
    Column column = find(path);
    if (column == null || given.size() > MAX_TERMS) {
      return Optional.empty();
    }
    ArrayNode values = Json.array();
    given.forEach(operand -> literal(column, operand).ifPresent(values::add));
    if (values.size() < given.size()) {
      return Optional.empty();
    }
    JsonNode value = values.get(0);
    return Optional.ofNullable(
        switch (name) {
          case "IS_NULL" -> Json.object("op", "is_null", "column", path);
          case "IS_NOT_NULL" -> Json.object("op", "is_not_null", "column", path);
          case "IN" ->
              value == null ? null : Json.object("op", "in", "column", path, "values", values);
          case "<=>" -> nullSafeEquals(path, value);
          case "STARTS_WITH" ->
              column.type().equals("string") && !value.isNull()
                  ? Json.object("op", "starts_with", "column", path, "value", value)
                  : null;
          default ->
              MIRRORED.containsKey(name)
                  ? Json.object("op", name, "column", path, "value", value)
                  : null;
        });
  }

  private static JsonNode nullSafeEquals(String[] path, JsonNode value) {
    if (value.isNull()) {
      return Json.object("op", "is_null", "column", path);
    }
    JsonNode present = Json.object("op", "is_not_null", "column", path);
    JsonNode equal = Json.object("op", "=", "column", path, "value", value);
    return Json.object("op", "and", "args", List.of(present, equal));
  }

  private Column find(String[] path) {
    Column column = columns;
    for (String name : path) {
      column = column.type().equals("struct") ? column.child(name).orElse(null) : null;
      if (column == null || (column.masked() && !takesMasked)) {
        return null;
      }
    }
    return column;
  }

  private static Optional<JsonNode> literal(Column column, Expression operand) {
    if (!(operand instanceof Literal<?> literal) || !column.children().isEmpty()) {
      return Optional.empty();
    }
    DataType type = Types.of(column);
    boolean fits =
        type.equals(literal.dataType())
            || (type instanceof DecimalType && literal.dataType() instanceof DecimalType);
    return fits ? Values.spell(column.type(), literal.value()) : Optional.empty();
  }
}
