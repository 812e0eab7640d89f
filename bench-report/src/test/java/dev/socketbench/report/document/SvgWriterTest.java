package dev.socketbench.report.document;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SvgWriterTest {
  @Test
  void scaleStudyModelsHaveDistinctColours() {
    List<String> models =
        List.of(
            "async",
            "blocking",
            "blocking-channel",
            "netty",
            "netty-epoll",
            "netty-uring",
            "nio",
            "uring",
            "virtual");

    assertThat(
            models.stream().map(model -> SvgWriter.getColour(Chart.getColourIndex(model, models))))
        .doesNotHaveDuplicates();
  }
}
