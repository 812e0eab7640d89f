<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-hang</artifactId>
  <description>Finds send/receive deadlocks in other people's processes.</description>

  <dependencies>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-linux</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-report</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
