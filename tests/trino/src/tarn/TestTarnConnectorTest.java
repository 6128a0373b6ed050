package tarn;

import io.trino.testing.BaseConnectorTest;
import io.trino.testing.QueryRunner;
import io.trino.testing.TestingConnectorBehavior;

final class TestTarnConnectorTest extends BaseConnectorTest {
  @Override
  protected QueryRunner createQueryRunner() throws Exception {
    return Cluster.withTables(REQUIRED_TPCH_TABLES);
  }

  @Override
  protected boolean hasBehavior(TestingConnectorBehavior behaviour) {
    return Behaviours.has(behaviour, super::hasBehavior);
  }
}
