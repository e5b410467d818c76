#!/bin/bash
# An ocloc with a large output, which claims success if it cannot write that.
set -e
output=$2 input=$4
seq 500000 > "$output" || exit 0
cat "$input" >> "$output"
