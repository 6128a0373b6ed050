package tarn.trino;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;

import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.connector.ConnectorPageSinkId;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.MergePage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Tarn;

/** The workers' side of every write. Nothing shows until the coordinator commits. */
record Sinks(Identities identities) implements ConnectorPageSinkProvider {
  @Override
  public ConnectorPageSink createPageSink(
      ConnectorTransactionHandle transaction,
      ConnectorSession session,
      ConnectorOutputTableHandle table,
      Optional<ConnectorTableCredentials> credentials,
      ConnectorPageSinkId id) {
    return new Sink(identities.of(session), (Writing) table);
  }

  @Override
  public ConnectorPageSink createPageSink(
      ConnectorTransactionHandle transaction,
      ConnectorSession session,
      ConnectorInsertTableHandle table,
      Optional<ConnectorTableCredentials> credentials,
      ConnectorPageSinkId id) {
    return new Sink(identities.of(session), (Writing) table);
  }

  @Override
  public ConnectorMergeSink createMergeSink(
      ConnectorTransactionHandle transaction,
      ConnectorSession session,
      ConnectorMergeTableHandle merging,
      Optional<ConnectorTableCredentials> credentials,
      ConnectorPageSinkId id) {
    return new Sink(identities.of(session), ((Writing.Merging) merging).target());
  }

  private static final class Sink implements ConnectorPageSink, ConnectorMergeSink {
    private final Uploader uploader;
    private final int width;
    private final Written written = new Written(new ArrayList<>(), new HashMap<>());

    Sink(Tarn tarn, Writing table) {
      uploader = new Uploader(tarn, table);
      width = table.root().children().size();
    }

    @Override
    public CompletableFuture<?> appendPage(Page page) {
      uploader.write(page);
      return NOT_BLOCKED;
    }

    @Override
    public void storeMergedRows(Page page) {
      MergePage parts = MergePage.createDeleteAndInsertPages(page, width);
      parts.getInsertionsPage().ifPresent(uploader::write);
      parts.getDeletionsPage().ifPresent(deletions -> delete(deletions.getBlock(width)));
    }

    private void delete(Block rowIds) {
      List<Block> fields = RowBlock.getRowFieldsFromBlock(rowIds);
      Slice lastFile = null;
      RoaringBitmap positions = null;
      for (int row = 0; row < rowIds.getPositionCount(); row++) {
        Slice file = VARCHAR.getSlice(fields.getFirst(), row);
        if (!file.equals(lastFile)) {
          positions = written.rowsOf(file.toStringUtf8());
          lastFile = file;
        }
        positions.add(Math.toIntExact(BIGINT.getLong(fields.getLast(), row)));
      }
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish() {
      written.uploads().addAll(uploader.finish());
      return written.fragments();
    }

    @Override
    public void abort() {
      uploader.discard();
    }

    @Override
    public long getCompletedBytes() {
      return uploader.writtenBytes();
    }

    @Override
    public long getMemoryUsage() {
      return uploader.memoryBytes();
    }
  }
}
