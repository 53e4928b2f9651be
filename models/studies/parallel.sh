#!/bin/sh
# Runs a study's shards with GNU parallel, one to a core, and then merges them into DIR/all.
#
#     models/studies/parallel.sh SHARDS DIR GENERATOR --seed N [OPTION]...
#
# The words after DIR are those of `bcpc study`. To use several machines, set PARALLEL='--sshloginfile FILE';
# each must see this folder, and the program that BCPC names (default: bcpc).
# If it is cut short, give the same command again: finished replications are kept.
set -eu
bcpc=${BCPC:-bcpc}

if [ $# -lt 3 ]; then
    echo "usage: $0 SHARDS DIR GENERATOR --seed N [OPTION]..." >&2
    exit 2
fi
shards=$1 out=$2
shift 2
for word; do
    case $word in
    --overwrite | --figure | --figure=*)
        echo "$0: the shards cannot share $word. To start afresh, remove $out; to draw, use bcpc study --merge." >&2
        exit 2
        ;;
    esac
done
seq "$shards" | parallel --quote --workdir "$PWD" --halt soon,fail=1 \
    "$bcpc" study "$@" --shard "{}/$shards" --out "$out/shard-{}" --threads 1 >/dev/null
exec "$bcpc" study --merge "$out"/shard-* --out "$out/all"
