package tarn.trino;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.airlift.slice.SizeOf;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ConnectorSplit;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;
import tarn.client.Bitmaps;
import tarn.client.Column;
import tarn.client.Field;
import tarn.client.PlannedFile;
import tarn.client.RemoteFile;
import tarn.client.Tarn;

/**
 * The row groups that begin in one range of a file.
 *
 * @param url null for an upload of this transaction. If it has expired by the time that the split
 *     is read, the worker signs again.
 * @param deleted the positions to skip, or null
 */
public record Split(
    String id, String url, long size, Field fields, String deleted, long start, long length)
    implements ConnectorSplit {
  private static final long BYTES = 128 << 20;
  private static final double LEAST_WEIGHT = 0.05;

  static List<Split> of(PlannedFile file, RoaringBitmap alsoDeleted) {
    String deleted = encode(RoaringBitmap.or(file.deleted(), alsoDeleted));
    List<Split> splits = new ArrayList<>();
    for (long start = 0; start < file.size(); start += BYTES) {
      long length = Math.min(BYTES, file.size() - start);
      splits.add(
          new Split(file.id(), file.url(), file.size(), file.fields(), deleted, start, length));
    }
    return splits;
  }

  static Split ofUpload(String id, Column root, RoaringBitmap deleted) {
    return new Split(id, null, 0, Field.plain(root), encode(deleted), 0, Long.MAX_VALUE);
  }

  private static String encode(RoaringBitmap positions) {
    return positions.isEmpty() ? null : Bitmaps.encode(positions);
  }

  RemoteFile open(Tarn tarn, String table) {
    return url == null
        ? RemoteFile.uploaded(tarn, table, id)
        : RemoteFile.planned(tarn, table, id, url, size);
  }

  @JsonIgnore
  @Override
  public SplitWeight getSplitWeight() {
    return SplitWeight.fromProportion(Math.clamp((double) length / BYTES, LEAST_WEIGHT, 1));
  }

  @JsonIgnore
  @Override
  public long getRetainedSizeInBytes() {
    return SizeOf.instanceSize(Split.class)
        + SizeOf.estimatedSizeOf(id)
        + SizeOf.estimatedSizeOf(url)
        + SizeOf.estimatedSizeOf(deleted);
  }

  /** Without the URL, which is as good as a token while it lasts. */
  @Override
  public String toString() {
    return "bytes from " + start + " of a file of " + size;
  }
}
