#!/bin/bash
# Waits, for ten seconds at most, until the process whose id is in `child` has ended.
set -e
child=$(cat child)
for _ in {1..100}; do
    # A process that has ended may still wait to be reaped.
    if ! grep -qs 'State:.[RSD]' "/proc/$child/status"; then
        exit 0
    fi
    sleep 0.1
done
exit 1
