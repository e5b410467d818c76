#!/bin/bash
# Runs eight links side by side. Each must give the bytes of `right`.
# Usage: link-eight-at-once.sh SYCLINK_ARGUMENT...
set -e
links=()
for number in {1..8}; do
    "$SYCLINK" "$@" -o "app$number" &
    links+=($!)
done
for link in "${links[@]}"; do
    wait "$link"
done
for number in {1..8}; do
    cmp right "app$number"
done
