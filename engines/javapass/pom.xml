<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>cepbench</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath>../kit/parent</relativePath>
  </parent>
  <artifactId>javapass</artifactId>

  <dependencies>
    <dependency>
      <groupId>cepbench</groupId>
      <artifactId>kit</artifactId>
      <version>1</version>
    </dependency>
  </dependencies>
</project>
