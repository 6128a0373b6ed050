package tarn.spark;

import static org.apache.parquet.filter2.predicate.FilterApi.binaryColumn;
import static org.apache.parquet.filter2.predicate.FilterApi.eq;
import static org.apache.parquet.filter2.predicate.FilterApi.gtEq;
import static org.apache.parquet.filter2.predicate.FilterApi.intColumn;
import static org.apache.parquet.filter2.predicate.FilterApi.longColumn;
import static org.apache.parquet.filter2.predicate.FilterApi.lt;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.Operators;
import org.apache.parquet.io.api.Binary;
import tarn.client.Field;
import tarn.client.Json;

/**
 * A plan's predicate in one file's names and types, by which Parquet skips row groups and pages.
 * Whatever cannot be put so is left out, and skips nothing.
 */
final class RowGroupFilter {
  private static final int MAX_TERMS = 20;

  private RowGroupFilter() {}

  static Optional<FilterPredicate> of(JsonNode predicate, Conversion file) {
    if (predicate.has("all") || predicate.has("any")) {
      List<Optional<FilterPredicate>> terms =
          Json.map(predicate.elements().next(), term -> of(term, file));
      return predicate.has("all") ? all(terms.stream()) : any(terms);
    }
    if (!predicate.has("ranges") || predicate.get("column").size() != 1) {
      return Optional.empty();
    }
    String name = predicate.at("/column/0").asText();
    return file.parts().stream()
        .filter(part -> part.column().name().equals(name) && isComparable(part))
        .findFirst()
        .flatMap(part -> test(part.field(), predicate));
  }

  /** Parquet takes a dot for a path, and the ranges count in the column's own unit. */
  private static boolean isComparable(Conversion part) {
    Field field = part.field();
    String type = part.column().type();
    return field != null
        && field.form().equals("usual")
        && !field.name().contains(".")
        && (field.type().equals(type)
            || (field.type().startsWith("int") && type.startsWith("int")));
  }

  private static Optional<FilterPredicate> test(Field field, JsonNode test) {
    return switch (field.type()) {
      case "int8", "int16", "int32", "date" ->
          within(intColumn(field.name()), test, text -> whole(text, 31).map(BigInteger::intValue));
      case "int64", "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns" ->
          within(
              longColumn(field.name()), test, text -> whole(text, 63).map(BigInteger::longValue));
      case "string" ->
          within(
              binaryColumn(field.name()),
              test,
              hex -> Optional.of(Binary.fromConstantByteArray(HexFormat.of().parseHex(hex))));
      default -> Optional.empty();
    };
  }

  private static Optional<BigInteger> whole(String text, int bits) {
    return Optional.of(new BigInteger(text)).filter(number -> number.bitLength() <= bits);
  }

  private static <T extends Comparable<T>, C extends Operators.Column<T> & Operators.SupportsLtGt>
      Optional<FilterPredicate> within(
          C column, JsonNode test, Function<String, Optional<T>> parse) {
    JsonNode ranges = test.get("ranges");
    if (ranges.size() >= MAX_TERMS) { // they are in order, so one spans them all
      ranges =
          Json.array()
              .add(
                  Json.array().add(ranges.get(0).get(0)).add(ranges.get(ranges.size() - 1).get(1)));
    }
    Function<JsonNode, Optional<T>> bound =
        end -> Optional.ofNullable(end.textValue()).flatMap(parse);
    Stream<Optional<FilterPredicate>> terms =
        Json.map(
            ranges,
            range ->
                all(
                    Stream.of(
                        bound.apply(range.get(0)).map(start -> gtEq(column, start)),
                        bound.apply(range.get(1)).map(end -> lt(column, end)))))
            .stream();
    Stream<Optional<FilterPredicate>> nulls =
        test.get("nulls").asBoolean() ? Stream.of(Optional.of(eq(column, null))) : Stream.empty();
    return any(Stream.concat(terms, nulls).toList());
  }

  private static Optional<FilterPredicate> all(Stream<Optional<FilterPredicate>> terms) {
    return terms.flatMap(Optional::stream).limit(MAX_TERMS).reduce(FilterApi::and);
  }

  private static Optional<FilterPredicate> any(List<Optional<FilterPredicate>> terms) {
    return terms.size() > MAX_TERMS || terms.stream().anyMatch(Optional::isEmpty)
        ? Optional.empty()
        : terms.stream().flatMap(Optional::stream).reduce(FilterApi::or);
  }
}
