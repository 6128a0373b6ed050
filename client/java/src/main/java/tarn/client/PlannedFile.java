package tarn.client;

import java.io.Serializable;
import org.roaringbitmap.RoaringBitmap;

/**
 * A file of a plan.
 *
 * @param rows without those that are deleted
 * @param deleted the positions to skip
 * @param isDeletion in a feed, whether these rows went rather than came
 * @param version in a feed, the commit that changed the first of them
 */
public record PlannedFile(
    String id,
    String url,
    long size,
    long rows,
    Field fields,
    RoaringBitmap deleted,
    boolean isDeletion,
    long version)
    implements Serializable {

  /** Without the URL, which is as good as a token while it lasts. */
  @Override
  public String toString() {
    return "a file of " + rows + " rows";
  }
}
