package dev.socketbench.core;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReplyRecorderTest {
  @Test
  void countsEmptyHttpBodiesAfterLeadIn() {
    ReplyRecorder recorder = new ReplyRecorder();
    recorder.addReply(200, 0, null);
    recorder.endLeadIn();
    recorder.addReply(200, 0, null);
    recorder.addReply(200, 5, null);
    recorder.addReply(0, 0, null);
    Replies replies = recorder.takeSnapshot();

    assertThat(replies.emptyBodies()).isEqualTo(1);
    assertThat(Replies.NONE.plus(replies).plus(replies).withTotal(8).emptyBodies()).isEqualTo(2);
  }
}
