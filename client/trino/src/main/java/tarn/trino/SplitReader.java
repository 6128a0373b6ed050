package tarn.trino;

import io.airlift.units.DataSize;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.parquet.AbstractParquetDataSource;
import io.trino.parquet.ParquetDataSourceId;
import io.trino.parquet.ParquetReaderOptions;
import io.trino.parquet.ParquetTypeUtils;
import io.trino.parquet.metadata.ParquetMetadata;
import io.trino.parquet.reader.MetadataReader;
import io.trino.parquet.reader.ParquetReader;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.parquet.schema.MessageType;
import org.joda.time.DateTimeZone;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Bitmaps;
import tarn.client.Column;
import tarn.client.RemoteFile;
import tarn.client.Tarn;

/** Runs Trino's Parquet reader on a split, and gives its live rows in the table's columns. */
final class SplitReader implements ConnectorPageSource {
  /** With pages skipped, the reader would count positions wrongly. */
  static final ParquetReaderOptions OPTIONS =
      ParquetReaderOptions.builder()
          .withUseColumnIndex(false)
          .withMaxFooterReadSize(DataSize.of(32, DataSize.Unit.MEGABYTE))
          .build();

  record Provider(Identities identities) implements ConnectorPageSourceProvider {
    @Override
    public ConnectorPageSource createPageSource(
        ConnectorTransactionHandle transaction,
        ConnectorSession session,
        ConnectorSplit split,
        ConnectorTableHandle handle,
        Optional<ConnectorTableCredentials> credentials,
        List<ColumnHandle> columns,
        DynamicFilter dynamic,
        MemoryContext memory) {
      Table table = (Table) handle;
      return new SplitReader(
          identities.of(session),
          table.name(),
          table.root(),
          (Split) split,
          columns.stream().map(ColumnRef.class::cast).toList(),
          table
              .constraint()
              .intersect(dynamic.getCurrentPredicate().transformKeys(ColumnRef.class::cast)),
          memory);
    }
  }

  private final String table;
  private final RoaringBitmap deleted;
  private final MemoryContext reported;
  private final AggregatedMemoryContext memory =
      AggregatedMemoryContext.newSimpleAggregatedMemoryContext();
  private final Source source;
  private final Outputs outputs;
  private final ParquetReader parquet;
  private boolean isFinished;

  SplitReader(
      Tarn tarn,
      String table,
      Column root,
      Split split,
      List<ColumnRef> columns,
      TupleDomain<ColumnRef> constraint,
      MemoryContext reported) {
    this.table = table;
    this.deleted = Bitmaps.decode(split.deleted());
    this.reported = reported;
    try {
      source = new Source(table, split.open(tarn, table));
      ParquetMetadata footer =
          MetadataReader.readFooter(source, OPTIONS, Optional.empty(), Optional.empty());
      MessageType schema = footer.getFileMetaData().getSchema();
      var file = new Decoding.Stored(split.fields(), ParquetTypeUtils.getColumnIO(schema, schema));
      outputs = new Outputs(root, columns, file, split.id());
      parquet =
          new ParquetReader(
              Optional.ofNullable(footer.getFileMetaData().getCreatedBy()),
              outputs.fields(),
              true,
              RowGroups.of(split, source, footer, file, root, constraint),
              source,
              DateTimeZone.UTC,
              memory,
              OPTIONS,
              e -> Errors.ofFile(table, e),
              Optional.empty(),
              Optional.empty(),
              Optional.empty());
    } catch (IOException | RuntimeException e) {
      throw Errors.ofFile(table, e);
    }
  }

  /** Null only at the end. */
  @Override
  public SourcePage getNextSourcePage() {
    try {
      SourcePage page = parquet.nextPage();
      reported.setBytes(memory.getBytes());
      isFinished = page == null;
      return page == null ? null : outputs.of(withoutDeleted(page), table);
    } catch (IOException | RuntimeException e) {
      throw Errors.ofFile(table, e);
    }
  }

  private SourcePage withoutDeleted(SourcePage page) {
    long first = parquet.lastBatchStartRow();
    if (deleted.intersects(first, first + page.getPositionCount())) {
      int[] live =
          IntStream.range(0, page.getPositionCount())
              .filter(row -> !deleted.contains((int) first + row))
              .toArray();
      page.selectPositions(live, 0, live.length);
    }
    return page;
  }

  @Override
  public boolean isFinished() {
    return isFinished;
  }

  @Override
  public long getCompletedBytes() {
    return source.getReadBytes();
  }

  @Override
  public long getReadTimeNanos() {
    return source.getReadTimeNanos();
  }

  @Override
  public Metrics getMetrics() {
    return parquet.getMetrics();
  }

  @Override
  public void close() {
    try {
      parquet.close();
    } catch (IOException e) {
      throw Errors.ofFile(table, e);
    }
  }

  private static final class Source extends AbstractParquetDataSource {
    private final RemoteFile file;

    Source(String table, RemoteFile file) {
      super(new ParquetDataSourceId(table), file.size(), OPTIONS);
      this.file = file;
    }

    @Override
    protected void readInternal(long position, byte[] buffer, int offset, int length) {
      file.read(position, buffer, offset, length);
    }
  }
}
