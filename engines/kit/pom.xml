<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>cepbench</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
    <relativePath>parent</relativePath>
  </parent>
  <artifactId>kit</artifactId>
  <description>Puts a Java engine behind the cepbench contract. It needs only the JDK.</description>

  <build>
    <resources>
      <resource>
        <directory>../../wsdl</directory>
        <targetPath>wsdl</targetPath>
        <includes>
          <include>*.wsdl</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
