#!/bin/bash
# An ocloc that takes a moment.
set -e
output=$2 input=$4
sleep 0.1
cat "$input" >> "$output"
