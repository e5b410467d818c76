#!/bin/bash
# An ocloc that succeeds with an empty output.
set -e
output=$2
touch "$output"
