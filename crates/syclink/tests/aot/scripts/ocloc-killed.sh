#!/bin/bash
# An ocloc that is killed in its first job, or in each if $ALWAYS is set.
set -e
output=$2 input=$4
if mkdir "$HERE/killed" 2> /dev/null || [[ $ALWAYS ]]; then
    kill -KILL $$
fi
cat "$input" >> "$output"
