package tarn.spark;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopStreams;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.spark.sql.catalyst.InternalRow;
import tarn.client.Column;

/** A Parquet file on the task's own disk, since an upload must know its size before it begins. */
final class Spool implements Closeable {
  private static final long ROW_GROUP_BYTES = 64 << 20;
  private static final int ROWS_BETWEEN_CHECKS = 128;

  private final Path path = Files.createTempFile("tarn-", ".parquet");
  private final ParquetWriter<InternalRow> writer;
  private boolean isFinished;
  private long rows;

  Spool(Column columns, CompressionCodecName codec) throws IOException {
    writer =
        new Builder(new LocalFile(path), columns)
            .withConf(new Configuration(false))
            .withCompressionCodec(codec)
            .withRowGroupSize(ROW_GROUP_BYTES)
            .build();
  }

  void write(InternalRow row) throws IOException {
    writer.write(row);
    rows++;
  }

  boolean hasReached(long bytes) {
    return rows % ROWS_BETWEEN_CHECKS == 0 && writer.getDataSize() >= bytes;
  }

  Path finish() throws IOException {
    isFinished = true;
    writer.close();
    return path;
  }

  @Override
  public void close() throws IOException {
    try {
      if (!isFinished) {
        finish();
      }
    } finally {
      Files.delete(path);
    }
  }

  private static final class Builder extends ParquetWriter.Builder<InternalRow, Builder> {
    private final Column columns;

    Builder(OutputFile file, Column columns) {
      super(file);
      this.columns = columns;
    }

    @Override
    protected Builder self() {
      return this;
    }

    @Override
    @SuppressWarnings("deprecation")
    protected WriteSupport<InternalRow> getWriteSupport(Configuration unused) {
      return new RowEncoder(columns);
    }
  }

  /** Parquet has one of these from 1.14 on, and Spark 3.5 comes with 1.13. */
  private record LocalFile(Path path) implements OutputFile {
    @Override
    public PositionOutputStream create(long blockSize) throws IOException {
      OutputStream output = new BufferedOutputStream(Files.newOutputStream(path));
      return HadoopStreams.wrap(new FSDataOutputStream(output, null));
    }

    @Override
    public PositionOutputStream createOrOverwrite(long blockSize) throws IOException {
      return create(blockSize);
    }

    @Override
    public boolean supportsBlockSize() {
      return false;
    }

    @Override
    public long defaultBlockSize() {
      return 0;
    }
  }
}
