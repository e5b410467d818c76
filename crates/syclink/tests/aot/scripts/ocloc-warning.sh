#!/bin/bash
# An ocloc that prints a warning, and the line that the real one ends with.
set -e
output=$2 input=$4
echo 'warning: spilled' >&2
echo 'Build succeeded.'
cat "$input" >> "$output"
