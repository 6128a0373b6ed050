package tarn.client;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The writers by whose statistics a reader may skip row groups. Others have written wrong bounds.
 * The list is the server's, and server/parquet/writers.c gives the reasons.
 */
public final class Writers {
  /** With its first release that is trusted. */
  private record Writer(String prefix, int major, int minor) {}

  private static final List<Writer> TRUSTED =
      List.of(
          new Writer("parquet-cpp-arrow version ", 12, 0),
          new Writer("parquet-mr version ", 1, 10),
          new Writer("parquet-mr-trino version ", 430, 0),
          new Writer("DuckDB version v", 1, 5),
          new Writer("Tarn version ", 1, 0));
  private static final String OUR_PLUGIN = "parquet-mr-trino version tarn ";
  private static final Pattern VERSION = Pattern.compile("(\\d{1,9})(?:\\.(\\d{1,9})(\\.0-)?)?");

  private Writers() {}

  /** Takes a footer's {@code created_by}, which may be null. */
  public static boolean isTrusted(String createdBy) {
    return createdBy != null
        && (createdBy.startsWith(OUR_PLUGIN)
            || TRUSTED.stream().anyMatch(writer -> isRecentEnough(writer, createdBy)));
  }

  private static boolean isRecentEnough(Writer writer, String createdBy) {
    Matcher version = VERSION.matcher(createdBy);
    if (!createdBy.startsWith(writer.prefix)
        || !version.region(writer.prefix.length(), createdBy.length()).lookingAt()) {
      return false;
    }
    int major = Integer.parseInt(version.group(1));
    int minor = version.group(2) == null ? 0 : Integer.parseInt(version.group(2));
    boolean isSnapshot = version.group(3) != null; // it may be older than the fix
    if (major != writer.major) {
      return major > writer.major;
    }
    return minor > writer.minor || (minor == writer.minor && !isSnapshot);
  }
}
