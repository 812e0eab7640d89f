<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.socketbench</groupId>
    <artifactId>socketbench</artifactId>
    <version>1.0.0</version>
  </parent>
  <artifactId>bench-jmh</artifactId>
  <description>JMH benchmarks over the same models.</description>

  <properties>
    <main.class>org.openjdk.jmh.Main</main.class>
    <jmh.version>1.37</jmh.version>
    <nullaway>-Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.socketbench -XepOpt:NullAway:CustomInitializerAnnotations=org.openjdk.jmh.annotations.Setup</nullaway>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-blocking</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-nio</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.socketbench</groupId>
      <artifactId>bench-netty</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>../licenses</directory>
        <targetPath>META-INF/licenses</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/benchmarks.jar</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
