<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tarn</groupId>
    <artifactId>tarn-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>tarn-trino</artifactId>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <maven.resources.skip>false</maven.resources.skip>
    <plugin.directory>${build.root}/tarn-trino</plugin.directory>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.trino</groupId><artifactId>trino-root</artifactId>
        <version>${trino.version}</version><type>pom</type><scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>tarn</groupId><artifactId>tarn-client</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency><groupId>io.trino</groupId><artifactId>trino-parquet</artifactId></dependency>
    <dependency> <!-- without the web server and the rest that it can bring -->
      <groupId>io.trino</groupId><artifactId>trino-plugin-toolkit</artifactId>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId></dependency>
    <dependency> <!-- Trino looks for it in the plugin when it reads a handle -->
      <groupId>com.fasterxml.jackson.module</groupId><artifactId>jackson-module-blackbird</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency><groupId>org.roaringbitmap</groupId><artifactId>RoaringBitmap</artifactId></dependency>
    <dependency><groupId>io.trino</groupId><artifactId>trino-spi</artifactId><scope>provided</scope></dependency>
  </dependencies>

  <!-- A plugin is a directory of jars. -->
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration><outputDirectory>${plugin.directory}</outputDirectory></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <excludeArtifactIds>slice,jackson-annotations</excludeArtifactIds> <!-- Trino's own -->
              <outputDirectory>${plugin.directory}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
