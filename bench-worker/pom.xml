<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-worker</artifactId>
  <description>What runs in a child JVM, and the control protocol that drives it.</description>

  <dependencies>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-linux</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-experiment</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>tools.profiler</groupId>
      <artifactId>async-profiler</artifactId>
      <version>4.6</version>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <version>1.87</version>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-blocking</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-nio</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
