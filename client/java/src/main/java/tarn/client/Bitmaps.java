package tarn.client;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import org.roaringbitmap.RoaringBitmap;

/** Sets of positions as they travel: base64 of Roaring's portable format. */
public final class Bitmaps {
  private Bitmaps() {}

  public static String encode(RoaringBitmap positions) {
    positions.runOptimize();
    ByteBuffer bytes = ByteBuffer.allocate(positions.serializedSizeInBytes());
    positions.serialize(bytes);
    return Base64.getEncoder().encodeToString(bytes.array());
  }

  /** Null is the empty set. */
  public static RoaringBitmap decode(String text) {
    RoaringBitmap positions = new RoaringBitmap();
    try {
      if (text != null) {
        positions.deserialize(ByteBuffer.wrap(Base64.getDecoder().decode(text)));
      }
      return positions;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
