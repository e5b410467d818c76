#!/bin/bash
# An ocloc that copies its input.
set -e
output=$2 input=$4
cat "$input" >> "$output"
