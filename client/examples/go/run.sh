#!/usr/bin/env bash
# Generates the Go stubs and runs the example. It needs Debian's golang-go, golang-google-grpc-dev,
# golang-github-golang-protobuf-1-5-dev, libprotobuf-dev, protobuf-compiler, protoc-gen-go and
# protoc-gen-go-grpc.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
root=$here/../../..
stubs=$(readlink -m "$root/build/go")

mkdir -p "$stubs/src"
(cd "$root/proto" && protoc --go_out="$stubs/src" --go-grpc_out="$stubs/src" lowdim/v1/*.proto)
GO111MODULE=off GOPATH=$stubs:/usr/share/gocode go run "$here/main.go"
