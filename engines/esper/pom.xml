<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>cepbench</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath>../kit/parent</relativePath>
  </parent>
  <artifactId>esper</artifactId>

  <properties>
    <engine.version>9.0.0</engine.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>cepbench</groupId>
      <artifactId>kit</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>com.espertech</groupId>
      <artifactId>esper-compiler</artifactId>
      <version>${engine.version}</version>
    </dependency>
    <dependency>
      <groupId>com.espertech</groupId>
      <artifactId>esper-runtime</artifactId>
      <version>${engine.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
