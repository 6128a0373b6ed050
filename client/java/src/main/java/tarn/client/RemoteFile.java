package tarn.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.EOFException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Reads ranges of a file, for longer than its URL lasts. For one thread at a time. */
public final class RemoteFile {
  /** A smaller read fetches this much, since footers and indexes are read in crumbs. */
  private static final int BLOCK_BYTES = 64 * 1024;

  /** Blocks grow to this while reads follow each other, as they do through small row groups. */
  private static final int MAX_BLOCK_BYTES = 2 << 20;

  private final Tarn tarn;
  private final long size;
  private final Supplier<JsonNode> signed;
  private String url;
  private byte[] block = new byte[0];
  private long blockStart;

  private RemoteFile(Tarn tarn, String url, long size, Supplier<JsonNode> signed) {
    this.tarn = tarn;
    this.url = url;
    this.size = size;
    this.signed = signed;
  }

  public static RemoteFile planned(Tarn tarn, String table, String id, String url, long size) {
    return new RemoteFile(tarn, url, size, () -> ask(tarn, table, "sign", "files", id));
  }

  /** An upload that has not been committed. */
  public static RemoteFile uploaded(Tarn tarn, String table, String id) {
    Supplier<JsonNode> signed = () -> ask(tarn, table, "uploads/read", "uploads", id);
    JsonNode file = signed.get();
    return new RemoteFile(tarn, file.get("url").asText(), file.get("size").asLong(), signed);
  }

  private static JsonNode ask(Tarn tarn, String table, String verb, String member, String id) {
    String path = Tarn.tablePath(table) + "/" + verb;
    return tarn.post(path, Json.object(member, List.of(id))).at("/files/0");
  }

  public long size() {
    return size;
  }

  /** Reads exactly {@code length} bytes, which must lie within the file. */
  public void read(long position, byte[] target, int offset, int length) {
    if (position < blockStart || position + length > blockStart + block.length) {
      if (length >= BLOCK_BYTES) {
        fetch(position, target, offset, length);
        return;
      }
      byte[] fresh = new byte[(int) Math.min(nextBlockBytes(position), size())];
      long start = Math.min(position, size() - fresh.length);
      fetch(start, fresh, 0, fresh.length);
      block = fresh;
      blockStart = start;
    }
    System.arraycopy(block, (int) (position - blockStart), target, offset, length);
  }

  private int nextBlockBytes(long position) {
    boolean follows = position > blockStart && position < blockStart + block.length + BLOCK_BYTES;
    return Math.max(follows ? Math.min(2 * block.length, MAX_BLOCK_BYTES) : 0, BLOCK_BYTES);
  }

  private void fetch(long position, byte[] target, int offset, int length) {
    String range = position + "-" + (position + length - 1);
    tarn.http.transfer(
        "GET",
        url,
        this::sign,
        Map.of("Range", "bytes=" + range),
        connection -> {
          try (InputStream body = Http.body(connection)) {
            if (connection.getResponseCode() != 206 && position > 0) {
              throw new TarnException(200, "http_error", "the store or a proxy ignores ranges");
            }
            if (body.readNBytes(target, offset, length) < length) {
              throw new EOFException();
            }
            return null;
          }
        });
  }

  private String sign() {
    url = signed.get().get("url").asText();
    return url;
  }
}
