#!/bin/bash
# An ocloc that also adds a line to `dump` in its working folder.
set -e
output=$2 input=$4
test -s "$input"
echo >> dump
cat "$input" >> "$output"
