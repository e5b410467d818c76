# shellcheck shell=bash
# What comes before the commands of a test.
unset "${!SYCLINK_@}" MAKEFLAGS CARGO_MAKEFLAGS

syclink() {
    "$SYCLINK" "$@"
}

# `bash -e` ignores the status of `! COMMAND`, but not that of a function.
fails() {
    ! "$@"
}
