<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>cepbench</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath>../kit/parent</relativePath>
  </parent>
  <artifactId>drools</artifactId>
  <description>Drools behind the cepbench contract.</description>

  <properties>
    <engine.version>10.2.0</engine.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>cepbench</groupId>
      <artifactId>kit</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.drools</groupId>
      <artifactId>drools-engine-classic</artifactId>
      <version>${engine.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
