package example;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/**
 * A small Spring Boot service with fast and slow endpoints.
 *
 * <p>{@code -DcopyItems=true} adds a regression for a gate to find: each item lookup copies the
 * whole list.
 */
@SpringBootApplication
@RestController
public class Catalog {
  record Item(int id, String name, long cents, List<String> tags) {}

  record OrderRequest(int item, int quantity) {}

  record Order(long id, int item, long cents) {}

  private static final boolean COPY_ITEMS = Boolean.getBoolean("copyItems");

  private final List<Item> items =
      new ArrayList<>(
          IntStream.range(0, 20_000)
              .mapToObj(id -> new Item(id, "Item " + id, 100 + id * 7L, List.of("t" + id % 13)))
              .toList());
  private final AtomicLong orderCount = new AtomicLong();

  @GetMapping("/health")
  String getHealth() {
    return "ok";
  }

  @GetMapping("/items/{id}")
  Item getItem(@PathVariable int id) {
    return (COPY_ITEMS ? new ArrayList<>(items) : items).get(id);
  }

  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  Order createOrder(@RequestBody OrderRequest request) {
    long cents = items.get(request.item()).cents() * request.quantity();
    return new Order(orderCount.incrementAndGet(), request.item(), cents);
  }

  /** Simulates a 100 ms call to a downstream service. */
  @GetMapping("/quote")
  Map<String, Object> getQuote() throws InterruptedException {
    Thread.sleep(100);
    return Map.of("cents", 495);
  }

  public static void main(String[] args) {
    SpringApplication.run(Catalog.class, args);
  }
}
