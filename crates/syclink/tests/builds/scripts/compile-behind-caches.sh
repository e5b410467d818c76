#!/bin/bash
# Compiles main.cpp through an overlay, behind ccache and sccache, and prints their statistics.
set -e
export CCACHE_DIR=$HERE/ccache SCCACHE_DIR=$HERE/sccache SCCACHE_SERVER_UDS=$HERE/socket
# This is how distributions make ccache pose as a compiler.
mkdir posing
ln -s "$(command -v ccache)" posing/icpx
PATH=$HERE/posing:$PATH "$SYCLINK" overlay tools
icpx -c main.cpp -o plain.o
PATH=$HERE/tools/bin:$PATH

compile() {
    "$@" -c main.cpp -o cached.o
    cmp plain.o cached.o
    rm cached.o
}
compile ccache icpx
compile ccache icpx
PATH=$HERE/posing:$PATH compile icpx
ccache --print-stats

trap 'sccache --stop-server > /dev/null' EXIT
compile sccache icpx
compile sccache icpx
sccache --show-stats --stats-format json
