package dev.socketbench.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("dev.socketbench.linux.ProcFs#isLinux")
class TcpTableTest {
  @Test
  void rowsDescribeListenerAndUnreadBytes() throws IOException {
    ProcFs procFs = ProcFs.forCurrentSystem();
    InetAddress loopbackAddress = InetAddress.getLoopbackAddress();
    try (ServerSocket listener = new ServerSocket(0, 1, loopbackAddress);
        Socket clientSocket = new Socket(loopbackAddress, listener.getLocalPort());
        Socket acceptedSocket = listener.accept()) {
      clientSocket.getOutputStream().write(new byte[301]);
      assertThat(acceptedSocket.getInputStream().read()).isZero();

      TcpTable.Row row =
          procFs
              .findConnection(acceptedSocket.getLocalPort(), clientSocket.getLocalPort())
              .orElseThrow();
      assertThat(row.local()).isEqualTo(acceptedSocket.getLocalSocketAddress());
      assertThat(row.remote()).isEqualTo(clientSocket.getLocalSocketAddress());
      assertThat(row.receiveQueueBytes()).isEqualTo(300);
      assertThat(row.sendQueueBytes()).isZero();
      assertThat(procFs.readLinks("proc/self/fd")).contains("socket:[" + row.inode() + "]");
      assertThat(procFs.isPortListening(listener.getLocalPort())).isTrue();
      assertThat(procFs.isPortListening(clientSocket.getLocalPort())).isFalse();
    }
  }
}
