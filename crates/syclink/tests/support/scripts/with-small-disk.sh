#!/bin/bash
# Runs the commands in FILE while `small` is a file system of SIZE bytes, which only they see.
# Usage: with-small-disk.sh SIZE FILE
set -e
if [[ $1 != --inside ]]; then
    exec unshare --map-root-user --mount "$0" --inside "$@"
fi
mkdir -p small
mount -t tmpfs -o "size=$2" none small
exec bash -e "$3"
