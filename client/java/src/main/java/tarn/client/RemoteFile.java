package tarn.client;

import java.io.EOFException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;

/** Reads ranges of a planned file, for longer than its URL lasts. For one thread at a time. */
public final class RemoteFile {
  /** A smaller read fetches this much, since footers and indexes are read in crumbs. */
  private static final int BLOCK_BYTES = 64 * 1024;

  private final Tarn tarn;
  private final String table;
  private final PlannedFile file;
  private String url;
  private byte[] block = new byte[0];
  private long blockStart;

  public RemoteFile(Tarn tarn, String table, PlannedFile file) {
    this.tarn = tarn;
    this.table = table;
    this.file = file;
    this.url = file.url();
  }

  public long size() {
    return file.size();
  }

  /** Reads exactly {@code length} bytes, which must lie within the file. */
  public void read(long position, byte[] target, int offset, int length) {
    if (position < blockStart || position + length > blockStart + block.length) {
      if (length >= BLOCK_BYTES) {
        fetch(position, target, offset, length);
        return;
      }
      byte[] fresh = new byte[(int) Math.min(BLOCK_BYTES, size())];
      long start = Math.min(position, size() - fresh.length);
      fetch(start, fresh, 0, fresh.length);
      block = fresh;
      blockStart = start;
    }
    System.arraycopy(block, (int) (position - blockStart), target, offset, length);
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
    var signed =
        tarn.post(Tarn.tablePath(table) + "/sign", Json.object("files", List.of(file.id())));
    url = signed.at("/files/0/url").asText();
    return url;
  }
}
