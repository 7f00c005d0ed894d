<?xml version="1.0" encoding="UTF-8"?>
<!-- The parent of the kit and of every engine on it. It lies inside the kit so that the kit's Go package can embed it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>cepbench</groupId>
  <artifactId>parent</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning> <!-- -Werror -->
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.11.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <showWarnings>true</showWarnings>
          <compilerArgs>
            <arg>-Xlint:all</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.2</version>
      </plugin>
      <!-- After "package", target/lib holds the module's whole class path. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <outputDirectory>${project.build.directory}/lib</outputDirectory>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- A build on first use skips the tests, and so need not download the linter. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-checkstyle-plugin</artifactId>
            <version>3.6.0</version>
            <dependencies>
              <dependency>
                <groupId>com.puppycrawl.tools</groupId>
                <artifactId>checkstyle</artifactId>
                <version>10.21.1</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
            <configuration>
              <includeTestSourceDirectory>true</includeTestSourceDirectory>
              <includeResources>false</includeResources>
              <includeTestResources>false</includeTestResources>
              <checkstyleRules>
                <module name="Checker">
                  <module name="FileLength"><property name="max" value="450"/></module>
                  <module name="FileTabCharacter"/>
                  <module name="LineLength"><property name="max" value="120"/></module>
                  <module name="NewlineAtEndOfFile"/>
                  <module name="TreeWalker">
                    <module name="AvoidStarImport"/>
                    <module name="ConstantName"/>
                    <module name="CyclomaticComplexity">
                      <property name="max" value="16"/>
                      <property name="switchBlockAsSingleDecisionPoint" value="true"/>
                    </module>
                    <module name="EmptyCatchBlock"/>
                    <module name="EmptyStatement"/>
                    <module name="EqualsHashCode"/>
                    <module name="FallThrough"/>
                    <module name="InvalidJavadocPosition"/>
                    <module name="LeftCurly"/>
                    <module name="MemberName"/>
                    <module name="MethodLength"><property name="max" value="60"/></module>
                    <module name="MethodName"/>
                    <module name="MissingJavadocType"/>
                    <module name="MissingOverride"/>
                    <module name="ModifierOrder"/>
                    <module name="NeedBraces"/>
                    <module name="OneStatementPerLine"/>
                    <module name="OneTopLevelClass"/>
                    <module name="RedundantImport"/>
                    <module name="SimplifyBooleanExpression"/>
                    <module name="SimplifyBooleanReturn"/>
                    <module name="StringLiteralEquality"/>
                    <module name="UnusedImports"/>
                    <module name="UnusedLocalVariable"/>
                    <module name="WhitespaceAfter"/>
                  </module>
                </module>
              </checkstyleRules>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
