#!/bin/bash
# An ld that sends $SIGNAL to syclink. It then links if $IGNORED is set, and hangs if not.
set -e
kill "-$SIGNAL" "$(cat syclink.pid)"
if [[ -z $IGNORED ]]; then
    exec sleep 600
fi
exec /usr/bin/ld "$@"
