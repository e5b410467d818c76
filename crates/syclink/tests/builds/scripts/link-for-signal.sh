#!/bin/bash
# Runs syclink with its id in `syclink.pid`. It ignores $SIGNAL from the start if $IGNORED is set.
# Usage: link-for-signal.sh SYCLINK_ARGUMENT...
set -e
handling=--default-signal
if [[ $IGNORED ]]; then
    handling=--ignore-signal=$SIGNAL
fi
echo $$ > syclink.pid
ulimit -c 0
exec env "$handling" "$SYCLINK" "$@"
