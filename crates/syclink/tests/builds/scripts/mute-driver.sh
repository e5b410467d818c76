#!/bin/bash
# A driver that links as g++ does, but shows no plan.
set -e
if [[ $* != *'-###'* ]]; then
    exec g++ "$@"
fi
