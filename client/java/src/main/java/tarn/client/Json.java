package tarn.client;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Function;
import java.util.stream.StreamSupport;

/** Shorthand for Jackson's trees. */
public final class Json {
  private static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private Json() {}

  /** Takes names and values in turn. A member whose value is null is left out. */
  public static ObjectNode object(Object... members) {
    ObjectNode object = MAPPER.createObjectNode();
    for (int i = 0; i < members.length; i += 2) {
      Object value = members[i + 1];
      if (value != null) {
        object.set(
            (String) members[i], value instanceof JsonNode n ? n : MAPPER.valueToTree(value));
      }
    }
    return object;
  }

  public static ArrayNode array() {
    return MAPPER.createArrayNode();
  }

  public static <T> List<T> map(JsonNode array, Function<JsonNode, T> read) {
    return StreamSupport.stream(array.spliterator(), false).map(read).toList();
  }

  public static JsonNode read(InputStream input) throws IOException {
    return MAPPER.readTree(input);
  }
}
