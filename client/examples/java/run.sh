#!/usr/bin/env bash
# Generates the Java stubs and runs the example. It needs Debian's default-jdk-headless,
# libgeronimo-annotation-1.3-spec-java, libgoogle-gson-java, libgrpc-java, libguava-java,
# libnetty-java, libnetty-tcnative-java, libnetty-tcnative-jni, libperfmark-java, libprotobuf-dev,
# libprotobuf-java, protobuf-compiler and protobuf-compiler-grpc-java-plugin.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
root=$here/../../..
out=$(readlink -m "$root/build/java")
jars=(/usr/share/java/{grpc-{api,context,core,netty,protobuf,protobuf-lite,stub},gson,guava}.jar
  /usr/share/java/{geronimo-annotation-1.3-spec,perfmark-api,protobuf}.jar
  /usr/share/java/netty-{buffer,codec,codec-http,codec-http2,codec-socks,common,handler}.jar
  /usr/share/java/netty-{handler-proxy,resolver,tcnative,transport,transport-native-unix-common}.jar)
CLASSPATH=$out:$(IFS=: && echo "${jars[*]}")
export CLASSPATH

mkdir -p "$out"
(cd "$root/proto" && protoc --plugin=protoc-gen-grpc="$(command -v grpc_java_plugin)" \
  --java_out="$out" --grpc_out="$out" lowdim/v1/*.proto)
javac -nowarn -d "$out" "$out"/io/lowdim/v1/*.java "$here/Arc.java"
# Debian's Netty needs this library for TLS, and loads it only under its upstream name.
cp /usr/lib/*/jni/libnetty-tcnative.so "$out/libnetty_tcnative.so"
java -Djava.library.path="$out" Arc
