<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-core</artifactId>
  <description>The I/O model interface, workloads, payload and per-connection state machines.</description>

  <dependencies>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <!-- The oracle for our HTTP framer. -->
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-http</artifactId>
      <version>12.1.15</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
