<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-linux</artifactId>
  <description>Linux system calls through FFM, and readers of procfs and cgroups.</description>
</project>
