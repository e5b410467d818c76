#!/bin/bash
# Stands for sbatch, squeue and scancel where batches go to another cluster, and are lost there. It
# logs the mode of the shared folder, and which cluster is asked.
set -e
tool=${0##*/}
if [[ $tool = sbatch ]]; then
    stat -c %a "$HERE"/shared/* >> "$HERE/log"
    echo '4711;remote'
else
    echo "$tool $1$SLURM_CLUSTERS" >> "$HERE/log"
    echo 'CLUSTER: remote'
fi
