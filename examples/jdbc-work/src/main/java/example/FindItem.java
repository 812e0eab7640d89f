package example;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/** Runs one query per request through a pool of {@code -DpoolSize} connections, concurrently. */
public final class FindItem implements Callable<String>, AutoCloseable {
  /** {@code pg_sleep} simulates the network and disk latency of a remote database. */
  private static final String QUERY = "SELECT md5(?::text), pg_sleep(0.005)";

  private final HikariDataSource pool = new HikariDataSource();

  public FindItem() {
    pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:54329/postgres?user=postgres");
    pool.setMaximumPoolSize(Integer.getInteger("poolSize", 20));
  }

  @Override
  public String call() throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement query = connection.prepareStatement(QUERY)) {
      query.setInt(1, ThreadLocalRandom.current().nextInt());
      try (ResultSet rows = query.executeQuery()) {
        rows.next();
        return rows.getString(1);
      }
    }
  }

  @Override
  public void close() {
    pool.close();
  }
}
