package tarn.client;

import java.util.UUID;

/** An upload needs a table, so a new one is filled under another name, and renamed when whole. */
public final class Drafts {
  private static final String PREFIX = "_staged_";

  private Drafts() {}

  public static String nameFor(String table) {
    return table.substring(0, table.indexOf('.') + 1) + PREFIX + UUID.randomUUID();
  }

  /** The name is without its namespace. */
  public static boolean isOne(String name) {
    return name.startsWith(PREFIX);
  }
}
