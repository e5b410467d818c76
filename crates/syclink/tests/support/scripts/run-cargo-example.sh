#!/bin/bash
# Builds and runs a copy of a Cargo example, with the workspace's versions of all crates.
# Usage: run-cargo-example.sh NAME TARGET_FOLDER
set -e
cp -r "$CHECKOUT/examples" .
cd "examples/$1"
sed -i "s#\.\./\.\./#$(realpath "$CHECKOUT")/#" Cargo.toml
cp "$CHECKOUT/Cargo.lock" .
PATH=${SYCLINK%/*}:$PATH cargo run --quiet --offline --target-dir "$2"
