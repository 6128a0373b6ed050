package tarn;

import io.trino.testing.BaseConnectorSmokeTest;
import io.trino.testing.QueryRunner;
import io.trino.testing.TestingConnectorBehavior;

final class TestTarnConnectorSmokeTest extends BaseConnectorSmokeTest {
  @Override
  protected QueryRunner createQueryRunner() throws Exception {
    return Cluster.withTables(REQUIRED_TPCH_TABLES);
  }

  @Override
  protected boolean hasBehavior(TestingConnectorBehavior behaviour) {
    return Behaviours.has(behaviour, super::hasBehavior);
  }
}
