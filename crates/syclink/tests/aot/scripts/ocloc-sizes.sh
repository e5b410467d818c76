#!/bin/bash
# An ocloc that logs the size of each input.
set -e
output=$2 input=$4
wc -c < "$input" >> "$HERE/sizes"
cat "$input" >> "$output"
