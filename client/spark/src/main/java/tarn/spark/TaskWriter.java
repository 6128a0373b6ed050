package tarn.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.internal.SQLConf;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Column;
import tarn.client.Tarn;
import tarn.client.Upload;

/** One task's part of a write: it uploads files, and notes which rows are to go. */
final class TaskWriter implements DeltaWriter<InternalRow> {
  record Factory(
      Tarn tarn,
      String table,
      Column columns,
      long fileSize,
      CompressionCodecName codec,
      Alignment alignment)
      implements DeltaWriterFactory, StreamingDataWriterFactory {
    static Factory of(TarnTable table, Alignment alignment) {
      String codec = SQLConf.get().parquetCompressionCodec();
      return new Factory(
          table.tarn(),
          table.name(),
          table.root(),
          table.fileSize(),
          CompressionCodecName.fromConf(codec.equalsIgnoreCase("none") ? null : codec),
          alignment);
    }

    @Override
    public TaskWriter createWriter(int partition, long task) {
      return new TaskWriter(this);
    }

    @Override
    public TaskWriter createWriter(int partition, long task, long epoch) {
      return new TaskWriter(this);
    }
  }

  private final Factory job;
  private final List<String> uploads = new ArrayList<>();
  private final Map<String, RoaringBitmap> deleted = new HashMap<>();
  private Spool spool;

  private TaskWriter(Factory job) {
    this.job = job;
  }

  @Override
  public void insert(InternalRow row) throws IOException {
    if (spool == null) {
      spool = new Spool(job.columns, job.codec);
    }
    spool.write(job.alignment.apply(row));
    if (spool.hasReached(job.fileSize)) {
      upload();
    }
  }

  @Override
  public void delete(InternalRow metadata, InternalRow id) {
    deleted.computeIfAbsent(id.getString(0), file -> new RoaringBitmap()).add((int) id.getLong(1));
  }

  @Override
  public void update(InternalRow metadata, InternalRow id, InternalRow row) throws IOException {
    delete(metadata, id);
    insert(row);
  }

  private void upload() throws IOException {
    if (spool != null) {
      uploads.add(Upload.send(job.tarn, job.table, spool.finish()));
      close();
    }
  }

  @Override
  public WriterCommitMessage commit() throws IOException {
    upload();
    return new Uploaded(uploads, deleted);
  }

  @Override
  public void abort() {}

  @Override
  public void close() throws IOException {
    if (spool != null) {
      spool.close();
      spool = null;
    }
  }
}
