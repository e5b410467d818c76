#!/bin/bash
# An ocloc whose first job on the second node lists the processes of its batch, and hangs.
set -e
output=$2 input=$4
: "${here:?}"
if grep -qa SLURMD_NODENAME=two "/proc/$PPID/environ" && mkdir "$here/first" 2> /dev/null; then
    cut -d' ' -f1,4 "/proc/$PPID/stat" > "$here/processes"
    echo $$ >> "$here/processes"
    mkdir "$here/told"
    exec sleep 600
fi
cat "$input" >> "$output"
