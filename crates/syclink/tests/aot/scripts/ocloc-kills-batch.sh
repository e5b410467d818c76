#!/bin/bash
# An ocloc that kills its parent if that is a batch on the cluster.
set -e
output=$2 input=$4
if grep -qa SLURM_JOB_ID= "/proc/$PPID/environ"; then
    kill -KILL $PPID
fi
cat "$input" >> "$output"
