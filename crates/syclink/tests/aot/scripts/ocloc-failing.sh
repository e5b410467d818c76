#!/bin/bash
# An ocloc that refuses each kernel.
set -e
echo 'bad kernel'
exit 1
