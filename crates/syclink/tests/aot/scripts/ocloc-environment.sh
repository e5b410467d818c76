#!/bin/bash
# An ocloc whose output starts with its environment, and with `cl.cfg` if it sees one.
set -e
output=$2 input=$4
env > "$output"
cat cl.cfg >> "$output" 2> /dev/null || true
cat "$input" >> "$output"
