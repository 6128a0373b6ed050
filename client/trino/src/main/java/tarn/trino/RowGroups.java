package tarn.trino;

import io.trino.parquet.ParquetDataSource;
import io.trino.parquet.ParquetTypeUtils;
import io.trino.parquet.metadata.ParquetMetadata;
import io.trino.parquet.predicate.PredicateUtils;
import io.trino.parquet.reader.RowGroupInfo;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.io.PrimitiveColumnIO;
import org.apache.parquet.schema.MessageType;
import org.joda.time.DateTimeZone;
import tarn.client.Column;
import tarn.client.Writers;

/** Picks a split's row groups by their statistics, dictionaries and Bloom filters. */
final class RowGroups {
  private static final int MAX_VALUES = 1000;

  /** Those whose statistics Trino reads in the order that the writer meant. */
  private static final Pattern COMPARABLE =
      Pattern.compile("boolean|int\\d+|decimal.*|float|double|string|date|timestamp(tz)?");

  private RowGroups() {}

  static List<RowGroupInfo> of(
      Split split,
      ParquetDataSource source,
      ParquetMetadata footer,
      Decoding.Stored file,
      Column root,
      TupleDomain<ColumnRef> constraint)
      throws IOException {
    if (constraint.isNone()) {
      return List.of();
    }
    Map<ColumnDescriptor, Domain> domains = new HashMap<>();
    boolean isTrusted = Writers.isTrusted(footer.getFileMetaData().getCreatedBy());
    constraint
        // Arrow's count of a field's nulls can leave out those of its struct.
        .filter((ref, domain) -> isTrusted && (ref.path().size() == 1 || !domain.isNullAllowed()))
        .getDomains()
        .orElseThrow()
        .forEach((ref, domain) -> find(file, root, ref).ifPresent(at -> domains.put(at, domain)));
    TupleDomain<ColumnDescriptor> stored = TupleDomain.withColumnDomains(domains);
    MessageType schema = footer.getFileMetaData().getSchema();
    var descriptors = ParquetTypeUtils.getDescriptors(schema, schema);
    return PredicateUtils.getFilteredRowGroups(
        split.start(),
        split.length(),
        source,
        footer,
        List.of(stored),
        List.of(PredicateUtils.buildPredicate(schema, stored, descriptors, DateTimeZone.UTC)),
        descriptors,
        DateTimeZone.UTC,
        MAX_VALUES,
        SplitReader.OPTIONS);
  }

  /** Only a field that has the column's very type. */
  private static Optional<ColumnDescriptor> find(Decoding.Stored file, Column root, ColumnRef ref) {
    Optional<Decoding.Stored> stored = Optional.of(file);
    Column column = root;
    for (String name : ref.path()) {
      Column child = column.child(name).orElseThrow();
      stored =
          stored.flatMap(s -> s.childFor(child)).filter(s -> s.mapped().form().equals("usual"));
      column = child;
    }
    String type = ref.column().type();
    return stored
        .filter(s -> s.mapped().type().equals(type) && COMPARABLE.matcher(type).matches())
        .map(s -> ((PrimitiveColumnIO) s.place()).getColumnDescriptor());
  }
}
