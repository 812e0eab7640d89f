<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.1.0</version>
  </parent>
  <artifactId>bench-runner</artifactId>
  <description>Turns a plan into stored trials, measured in worker JVMs.</description>

  <properties>
    <!-- A worker collects garbage after each session, which is slow in a test's large heap. -->
    <argLine>-XX:+DisableExplicitGC</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-worker</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>tools.profiler</groupId>
      <artifactId>jfr-converter</artifactId>
      <version>4.5</version>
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

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Workers share the test JVM, so each one's System.gc() would pause all the others. -->
          <argLine>${short.lived.jvm} -XX:+DisableExplicitGC</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
