#!/bin/sh
# Builds cepbench in the bench VM: build.sh SOURCE-FOLDER PROGRAM
set -eu
mkdir -p "$(dirname "$2")"
program=$(cd "$(dirname "$2")" && pwd)/$(basename "$2")
cd "$1"
CGO_ENABLED=1 go build -trimpath -buildvcs=false -o "$program" ./cmd/cepbench
