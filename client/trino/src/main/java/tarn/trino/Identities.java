package tarn.trino;

import com.google.common.base.Suppliers;
import io.trino.spi.connector.ConnectorSession;
import java.util.function.Supplier;
import tarn.client.Tarn;

/** Every call is made as the Trino user. Nobody falls back on the token's own rights. */
final class Identities {
  private final Tarn tarn;
  private final Supplier<String> owner;

  Identities(Tarn tarn) {
    this.tarn = tarn;
    this.owner = Suppliers.memoize(() -> tarn.get("/v1/me").get("name").asText());
  }

  Tarn of(ConnectorSession session) {
    String user = session.getUser();
    return user.equals(Errors.translate(owner)) ? tarn : tarn.actingAs(user);
  }
}
