package tarn.trino;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tarn.client.Json;

/** Trino's domains as Tarn's filters. A filter may match more rows than its domain, never fewer. */
final class Filters {
  static final JsonNode NOTHING = new TextNode("false");
  static final JsonNode EVERYTHING = new TextNode("true");

  // Within the server's limits.
  private static final int MAX_COLUMNS = 30;
  private static final int MAX_VALUES = 3000;
  private static final int MAX_RANGES = 100;

  private Filters() {}

  static JsonNode of(TupleDomain<ColumnRef> constraint) {
    if (constraint.isNone()) {
      return NOTHING;
    }
    List<JsonNode> terms =
        constraint.getDomains().orElseThrow().entrySet().stream()
            .flatMap(entry -> term(entry.getKey(), entry.getValue()).stream())
            .limit(MAX_COLUMNS)
            .toList();
    return terms.isEmpty() ? EVERYTHING : join("and", terms);
  }

  private static Optional<JsonNode> term(ColumnRef column, Domain whole) {
    if (!column.column().children().isEmpty()) {
      return Optional.empty();
    }
    Domain domain = whole.simplify(whole.isNullableDiscreteSet() ? MAX_VALUES : MAX_RANGES);
    List<JsonNode> choices = new ArrayList<>();
    ArrayNode points = Json.array();
    for (Range range : domain.getValues().getRanges().getOrderedRanges()) {
      Optional<JsonNode> point =
          range.isSingleValue()
              ? Values.spell(range.getType(), range.getSingleValue())
              : Optional.empty();
      point.ifPresentOrElse(points::add, () -> choices.add(within(column, range)));
    }
    if (choices.size() > MAX_RANGES) {
      return Optional.empty();
    }
    if (!points.isEmpty()) {
      choices.add(test("in", column).set("values", points));
    }
    if (domain.isNullAllowed()) {
      choices.add(test("is_null", column));
    }
    return Optional.of(join("or", choices));
  }

  /** An end that cannot be spelled is left open. */
  private static JsonNode within(ColumnRef column, Range range) {
    List<JsonNode> ends = new ArrayList<>();
    range
        .getLowValue()
        .flatMap(low -> Values.spell(range.getType(), low))
        .ifPresent(
            low -> ends.add(test(range.isLowInclusive() ? ">=" : ">", column).set("value", low)));
    range
        .getHighValue()
        .flatMap(high -> Values.spell(range.getType(), high))
        .ifPresent(
            high ->
                ends.add(test(range.isHighInclusive() ? "<=" : "<", column).set("value", high)));
    return ends.isEmpty() ? test("is_not_null", column) : join("and", ends);
  }

  private static ObjectNode test(String op, ColumnRef column) {
    return Json.object("op", op, "column", column.path());
  }

  private static JsonNode join(String op, List<JsonNode> args) {
    return args.size() == 1 ? args.getFirst() : Json.object("op", op, "args", args);
  }
}
