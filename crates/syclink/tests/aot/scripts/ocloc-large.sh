#!/bin/bash
# An ocloc whose output starts with $lines lines, whatever the limit on the size of files is.
set -e
output=$2 input=$4
ulimit -S -f hard
seq "${lines:?}" > "$output"
cat "$input" >> "$output"
