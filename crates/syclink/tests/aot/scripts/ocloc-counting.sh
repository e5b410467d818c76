#!/bin/bash
# An ocloc that logs how many jobs run. The first waits, for ten seconds at most, until $TOGETHER of
# them have started.
set -e
output=$2 input=$4
mkdir -p "$HERE/running"
touch "$HERE/running/$$"
running=("$HERE"/running/*)
echo "${#running[@]}" >> "$HERE/counts"
for _ in {1..200}; do
    if (($(wc -l < "$HERE/counts") >= ${TOGETHER:-1})); then
        break
    fi
    sleep 0.05
done
sleep 0.05
rm "$HERE/running/$$"
cat "$input" >> "$output"
