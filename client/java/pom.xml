<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tarn</groupId>
    <artifactId>tarn-parent</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>tarn-client</artifactId>
  <description>The HTTP client under the connectors. It knows no engine.</description>

  <!-- An engine brings its own. These are the oldest that one does. -->
  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId>
      <version>2.15.2</version><scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.roaringbitmap</groupId><artifactId>RoaringBitmap</artifactId>
      <version>0.9.45</version><scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.parquet</groupId><artifactId>parquet-column</artifactId>
      <version>1.13.1</version><scope>provided</scope>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
