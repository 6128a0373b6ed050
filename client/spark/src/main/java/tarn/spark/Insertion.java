package tarn.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsOverwriteV2;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import tarn.client.Json;
import tarn.client.Tarn;

/** INSERT, INSERT OVERWRITE, and the sink of a stream. */
final class Insertion implements SupportsOverwriteV2 {
  private final TarnTable table;
  private final String queryId;
  private final Consumer<List<String>> stage;
  private JsonNode overwritten;

  /** Unless it is null, {@code stage} takes the uploads in place of a commit. */
  Insertion(TarnTable table, LogicalWriteInfo info, Consumer<List<String>> stage) {
    this.table = table;
    this.queryId = info.queryId();
    this.stage = stage;
  }

  @Override
  public boolean canOverwrite(Predicate[] predicates) {
    return table.canDeleteWhere(predicates);
  }

  @Override
  public WriteBuilder overwrite(Predicate[] predicates) {
    overwritten = table.exactFilter(predicates);
    return this;
  }

  @Override
  public Write build() {
    return new ClusteredWrite(table.clusterBy()) {
      @Override
      public BatchWrite toBatch() {
        return new Once();
      }

      @Override
      public StreamingWrite toStreaming() {
        return new Sink();
      }
    };
  }

  private void publish(List<String> uploads, ObjectNode stream) {
    ObjectNode operation =
        Uploaded.operation(
            overwritten == null ? "append" : "overwrite", uploads, table.schemaVersion());
    List<ObjectNode> operations =
        List.of(operation.setAll(Json.object("filter", overwritten, "stream", stream)));
    if (overwritten != null && overwritten.isObject()) {
      table.commit(operations, table.sameSchema());
    } else if (overwritten != null || !uploads.isEmpty()) {
      table.commit(operations);
    }
  }

  private final class Once implements BatchWrite {
    @Override
    public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
      return TaskWriter.Factory.of(table);
    }

    @Override
    public void commit(WriterCommitMessage[] messages) {
      List<String> uploads = Uploaded.sum(messages).uploads();
      if (stage == null) {
        publish(uploads, null);
      } else {
        stage.accept(uploads);
      }
    }

    @Override
    public void abort(WriterCommitMessage[] messages) {}
  }

  /** The table's stream, named for the query, stands one past the last epoch that it holds. */
  private final class Sink implements StreamingWrite {
    @Override
    public StreamingDataWriterFactory createStreamingWriterFactory(PhysicalWriteInfo info) {
      return TaskWriter.Factory.of(table);
    }

    @Override
    public void commit(long epoch, WriterCommitMessage[] messages) {
      String stream = "spark-" + queryId;
      String path = Tarn.tablePath(table.name()) + "/streams/" + Tarn.escape(stream);
      long position = table.tarn().get(path).get("position").asLong(0);
      if (position <= epoch) {
        publish(
            Uploaded.sum(messages).uploads(),
            Json.object("id", stream, "from", position, "to", epoch + 1));
      }
    }

    @Override
    public void abort(long epoch, WriterCommitMessage[] messages) {}
  }
}
