<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-uring</artifactId>
  <description>A model that drives Linux's io_uring directly.</description>

  <dependencies>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-linux</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
