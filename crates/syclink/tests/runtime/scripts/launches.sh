#!/usr/bin/env bash
# Launches the kernels of `launched.cpp`, `free_functions.cpp -DIMPORTS` and `triple.cpp`, and
# compares their results.
# Usage: launches.sh SYCLINK FILE... [OPTION...]
set -euo pipefail
run=("$1" run "${@:2}")

expect() {
    local printed
    printed=$("${run[@]}" --kernel "${@:2}")
    if [[ $printed != "$1" ]]; then
        echo "$2 gave '$printed' in place of '$1'" >&2
        exit 1
    fi
    echo "$2: $printed"
}

expect '3 6 9 12' tripled --range 4 --arg out:i32:4 --arg i32:1
expect '15 101' Constants --range 1 --arg out:i32:2 --arg i32:5
expect '35 52' Constants --range 1 --arg out:i32:2 --arg i32:5 \
    --constant factor=i32:7 --constant shift=i32:2,50
expect '12 25' Adds --range 1 --arg out:i32:2 --arg i32:5 \
    --global total=i32:7 --global scoped=i32:20
expect '21' Ignores --range 1 --arg i32:0 --arg out:i32:1 --arg i32:3,7
expect '0 1 2 10 11 12' Grid --range 2,3 --arg out:i32:6
expect '4 3 2 1 8 7 6 5' Reverses --range 8 --arg local:i32:4 --arg u64:4 --arg u64:4 --arg u64:0 \
    --arg inout:i32:1,2,3,4,5,6,7,8 --arg u64:8 --arg u64:8 --arg u64:0
expect '2016 6112' Sums --range 128 --local 64 --arg out:i32:2
expect '184 191 2304' Math --range 3 --arg inout:f32:1,2,5
