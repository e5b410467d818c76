#!/bin/bash
# An ocloc that runs the program which the environment names.
set -e
output=$2 input=$4
"$TOOL" > "$output"
cat "$input" >> "$output"
