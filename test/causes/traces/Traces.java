import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.*;

public class Traces {
  interface Work {
    void run(int order) throws Exception;
  }

  static void reserve(Object sku) {
    Objects.requireNonNull(sku);
  }

  static void charge(Object card) {
    Objects.requireNonNull(card);
  }

  static void findCustomer() {
    Optional.empty().orElseThrow();
  }

  static void findCoupon() {
    Optional.empty().orElseThrow();
  }

  static class Address {
    String address1, address2;
  }

  static Work wrapped(Work work) {
    return order -> {
      try {
        work.run(order);
      } catch (Exception cause) {
        throw new IllegalStateException("order " + order + " was not saved", cause);
      }
    };
  }

  static void wrapDeep(int depth, Exception cause) {
    if (depth == 0) throw new IllegalStateException("the listener failed", cause);
    wrapDeep(depth - 1, cause);
  }

  static void suppressing(int order, String reason) {
    RuntimeException batch = new RuntimeException("the batch failed");
    for (int index = 0; index <= order % 3; index++) batch.addSuppressed(new IOException(reason + " " + (order + index)));
    throw batch;
  }

  static void print(String name, Work work, int... orders) {
    for (int order : orders.length > 0 ? orders : new int[] {7, 503, 90412}) {
      try {
        work.run(order);
      } catch (Exception error) {
        System.out.println("=== " + name);
        error.printStackTrace(System.out);
      }
    }
  }

  public static void main(String[] arguments) {
    print("requireNonNull in reserve", order -> reserve(null));
    print("requireNonNull in charge", order -> charge(null));
    print("wrapping requireNonNull in reserve", wrapped(order -> reserve(null)));
    print("wrapping requireNonNull in charge", wrapped(order -> charge(null)));
    print("a future's requireNonNull in reserve", order -> CompletableFuture.runAsync(() -> reserve(null)).get());
    print("a future's requireNonNull in charge", order -> CompletableFuture.runAsync(() -> charge(null)).get());
    print("no customer", order -> findCustomer());
    print("no coupon", order -> findCoupon());
    print("address1 is null", order -> new Address().address1.trim());
    print("address2 is null", order -> new Address().address2.trim());
    print("not a number", order -> Integer.parseInt("abcdefgh".substring(order % 5)));
    print("not a time", order -> Instant.parse("2031-01-0" + (1 + order % 9) + " 09:00"));
    print("wrapping a timeout", wrapped(order -> { throw new TimeoutException("waited " + order + " ms"); }));
    print("wrapping a lock", wrapped(order -> { throw new SQLException("ORA-00060: on row " + order); }));
    print("wrapping a duplicate", wrapped(order -> { throw new SQLException("ORA-00001: on row " + order); }));
    print("suppressing full disks", order -> suppressing(order, "no room for invoice"));
    print("suppressing locked files", order -> suppressing(order, "cannot lock invoice"));
    print("a timeout under a long stack", order -> wrapDeep(order, new TimeoutException("no answer")), 3, 503);
    print("a deadlock under a long stack", order -> wrapDeep(order, new SQLException("deadlock")), 3, 503);
  }
}
