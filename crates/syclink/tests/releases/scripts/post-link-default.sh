#!/bin/bash
# A sycl-post-link that passes $default to the $real one in place of `-split=auto`.
set -e
exec "${real:?}" ${default:+"$default"} "${@/#-split=auto/-symbols}"
