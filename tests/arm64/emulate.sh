#!/usr/bin/env bash
# Usage: emulate.sh ROOT COMMAND...
#
# Runs a command under which ARM64 programs start as any other does, with the libraries that are unpacked in ROOT.
set -euo pipefail
handlers=/proc/sys/fs/binfmt_misc
export QEMU_LD_PREFIX=$1 PKG_CONFIG_SYSROOT_DIR=$1
export PKG_CONFIG_LIBDIR=$1/usr/lib/aarch64-linux-gnu/pkgconfig:$1/usr/lib/pkgconfig:$1/usr/share/pkgconfig
shift
[[ -e $handlers/qemu-aarch64 ]] && exec "$@"

# From Linux 6.7 a user namespace has handlers of its own, so the system's stay as they are.
# This one takes a file whose ELF header has type 2 or 3 (a program) and machine 0xb7.
handler=":qemu-aarch64:M:16:\\x02\\x00\\xb7\\x00:\\xfe\\xff\\xff\\xff:$(command -v qemu-aarch64):"
# shellcheck disable=SC2016 # the inner shell expands these
exec unshare --map-root-user --mount bash -ec \
    'mount -t binfmt_misc none "$0"; printf %s "$1" >"$0/register"; exec "${@:2}"' "$handlers" "$handler" "$@"
