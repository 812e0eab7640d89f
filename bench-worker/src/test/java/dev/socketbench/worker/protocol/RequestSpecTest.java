package dev.socketbench.worker.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestSpecTest {
  @ParameterizedTest
  @CsvSource({"false,80,shop", "false,443,shop:443", "true,443,shop", "true,80,shop:80"})
  void hostHeaderOmitsOnlyTheDefaultPortOfTheScheme(
      boolean usesTls, int port, String expectedAuthority) {
    var requestSpec =
        new RequestSpec.Http("GET /", "shop", usesTls, List.of(), new byte[0], null, new byte[0]);

    assertThat(requestSpec.formatAuthority(port)).isEqualTo(expectedAuthority);
  }
}
