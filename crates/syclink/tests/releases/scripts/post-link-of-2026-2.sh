#!/bin/bash
# A sycl-post-link whose default is `auto`, and which takes `-split=none`, around the $real one.
set -e
split=-split=auto
others=()
for word; do
    case $word in
    -split=none) split= ;;
    -split=*) split=$word ;;
    *) others+=("$word") ;;
    esac
done
exec "${real:?}" ${split:+"$split"} "${others[@]}"
