package tarn.trino;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;

import com.fasterxml.jackson.databind.JsonNode;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.MapType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tarn.client.Tarn;

/** The table {@code "name$history"}: its commits, newest first, fetched a page at a time. */
record History(SchemaTableName name, Tarn tarn, String table) implements SystemTable {
  static final String SUFFIX = "$history";

  private static final MapType LABELS = Types.map(VARCHAR, VARCHAR);
  private static final List<ColumnMetadata> COLUMNS =
      List.of(
          new ColumnMetadata("version", BIGINT),
          new ColumnMetadata("committed_at", TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS),
          new ColumnMetadata("operation", VARCHAR),
          new ColumnMetadata("author", VARCHAR),
          new ColumnMetadata("files", BIGINT),
          new ColumnMetadata("rows", BIGINT),
          new ColumnMetadata("rows_deleted", BIGINT),
          new ColumnMetadata("message", VARCHAR),
          new ColumnMetadata("labels", LABELS));

  @Override
  public Distribution getDistribution() {
    return Distribution.SINGLE_COORDINATOR;
  }

  @Override
  public ConnectorTableMetadata getTableMetadata() {
    return new ConnectorTableMetadata(name, COLUMNS);
  }

  @Override
  public ConnectorPageSource pageSource(
      ConnectorTransactionHandle transaction,
      ConnectorSession session,
      TupleDomain<Integer> constraint) {
    Stream<JsonNode> pages =
        Stream.iterate(
            fetch(""),
            Objects::nonNull,
            page ->
                Tarn.next(page) == null ? null : fetch("?cursor=" + Tarn.escape(Tarn.next(page))));
    return new FixedPageSource(pages.map(History::rows).iterator(), 0);
  }

  private JsonNode fetch(String query) {
    return Errors.translate(() -> tarn.get(Tarn.tablePath(table) + "/history" + query));
  }

  private static Page rows(JsonNode page) {
    PageBuilder rows = new PageBuilder(COLUMNS.stream().map(ColumnMetadata::getType).toList());
    for (JsonNode commit : page.get("commits")) {
      rows.declarePosition();
      for (int i = 0; i < COLUMNS.size(); i++) {
        write(
            COLUMNS.get(i).getType(),
            commit.get(COLUMNS.get(i).getName()),
            rows.getBlockBuilder(i));
      }
    }
    return rows.build();
  }

  private static void write(Type type, JsonNode value, BlockBuilder target) {
    if (value == null || value.isNull()) {
      target.appendNull();
    } else if (target instanceof MapBlockBuilder labels) {
      labels.buildEntry(
          (keys, values) -> {
            for (Map.Entry<String, JsonNode> label : value.properties()) {
              VARCHAR.writeString(keys, label.getKey());
              VARCHAR.writeString(values, label.getValue().asText());
            }
          });
    } else {
      TypeUtils.writeNativeValue(type, target, Values.parse(type, value.asText()));
    }
  }
}
