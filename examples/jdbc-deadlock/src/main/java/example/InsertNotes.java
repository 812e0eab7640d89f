package example;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Inserts 200 KiB in one batch, and requests the rows as generated keys. Driver 42.7.4 writes the
 * whole batch before it reads, so it deadlocks once the replies fill the socket buffers.
 */
public class InsertNotes {
  private static final int NOTES = 200;
  private static final String NOTE = "x".repeat(1024);

  public static void main(String[] args) throws SQLException {
    try (Connection database = DriverManager.getConnection(args[0]);
        Statement setUp = database.createStatement()) {
      setUp.execute("create temporary table notes (id serial, body text)");
      System.out.println("Inserted " + insertNotes(database) + " notes.");
    }
  }

  private static int insertNotes(Connection database) throws SQLException {
    try (PreparedStatement insert =
        database.prepareStatement(
            "insert into notes (body) values (?)", new String[] {"id", "body"})) {
      for (int i = 0; i < NOTES; i++) {
        insert.setString(1, NOTE);
        insert.addBatch();
      }
      System.out.println("Sending the batch.");
      return insert.executeBatch().length;
    }
  }
}
