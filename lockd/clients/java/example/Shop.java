import io.lockstock.lockd.Lease;
import io.lockstock.lockd.LeaseLostException;
import io.lockstock.lockd.Locker;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Sells the last kettle to one buyer. Run it in two terminals at once, and pay in both.
 *
 * <pre>
 * java Shop.java shop.db                        # with synchronized: both sell it
 * java Shop.java shop.db http://localhost:7070  # with a lease and its fence: one does
 * </pre>
 */
public final class Shop {
  private final Connection db;

  private Shop(Connection db) throws SQLException {
    this.db = db;
    update("CREATE TABLE IF NOT EXISTS products (id TEXT PRIMARY KEY, stock BIGINT NOT NULL, fence BIGINT NOT NULL)");
    update("INSERT OR IGNORE INTO products VALUES ('kettle', 1, 0)");
  }

  /** Takes the file of an SQLite database, and optionally the URL of a lockd. */
  public static void main(String[] args) throws IOException, InterruptedException, SQLException {
    try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + args[0])) {
      var shop = new Shop(db);
      if (args.length == 1) {
        shop.sellSynchronized();
      } else {
        shop.sellUnderLease(Locker.builder(args[1]).build());
      }
    }
  }

  /** Correct in one JVM. A second JVM has a monitor of its own, so both read a stock of 1. */
  private synchronized void sellSynchronized() throws IOException, SQLException {
    long stock = stock();
    if (stock == 0) {
      System.out.println("Sold out.");
      return;
    }
    takePayment(stock);
    update("UPDATE products SET stock = ? WHERE id = 'kettle'", stock - 1);
    System.out.println("Sold.");
  }

  /** The lease keeps the other JVM out. If this one freezes until its lease has expired, the fence refuses its write. */
  private void sellUnderLease(Locker locker) throws IOException, InterruptedException, SQLException {
    try (Lease lease = locker.acquire("shop/kettle")) {
      // Claim the row before reading it. From here on, no earlier holder can change it.
      update("UPDATE products SET fence = ? WHERE id = 'kettle' AND fence < ?", lease.fence(), lease.fence());
      long stock = stock();
      if (stock == 0) {
        System.out.println("Sold out.");
        return;
      }
      takePayment(stock);
      boolean sold = update("UPDATE products SET stock = ? WHERE id = 'kettle' AND fence = ?", stock - 1, lease.fence());
      System.out.println(sold ? "Sold." : "Refunded: a later holder has claimed the kettle.");
    } catch (LeaseLostException e) {
      System.err.println(e.getMessage()); // the fence has already decided whether the sale stands
    }
  }

  private static void takePayment(long stock) throws IOException {
    System.out.println(stock + " left. Press Enter to pay.");
    if (System.in.read() < 0) {
      throw new IOException("the buyer left without paying");
    }
  }

  private long stock() throws SQLException {
    try (PreparedStatement query = db.prepareStatement("SELECT stock FROM products WHERE id = 'kettle'");
        ResultSet row = query.executeQuery()) {
      row.next();
      return row.getLong(1);
    }
  }

  private boolean update(String sql, long... values) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setLong(i + 1, values[i]);
      }
      return statement.executeUpdate() > 0;
    }
  }
}
