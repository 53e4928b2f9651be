#!/bin/sh
# Runs a study as a Slurm array, one shard a task, and then merges the shards into DIR/all.
#
#     models/studies/slurm.sh SHARDS DIR GENERATOR --seed N [OPTION]...
#
# The words after DIR are those of `bcpc study`. Every node must see this folder, and the program that BCPC
# names (default: bcpc). Edit the lines below, or set sbatch's variables, such as SBATCH_PARTITION.
# If a task fails or runs out of time, give the same command again: finished replications are kept.
#
#SBATCH --job-name=bcpc-study
#SBATCH --cpus-per-task=1
#SBATCH --time=2:00:00
set -eu
bcpc=${BCPC:-bcpc}

# Slurm runs a copy of this script, with one of these words first. The tables are kept out of its logs, which
# may be more readable than the data.
case ${1-} in
--task)
    shards=$2 out=$3
    shift 3
    exec "$bcpc" study "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID" \
        --threads "${SLURM_CPUS_PER_TASK:-1}" >/dev/null
    ;;
--merge)
    exec "$bcpc" study --merge "$2"/shard-* --out "$2/all" >/dev/null
    ;;
esac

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
# A slip would otherwise show only in the logs, after a wait in the queue.
"$bcpc" study "$@" --shard "1/$shards" --out "$out/shard-1" --threads 1 --dry-run
mkdir -p "$out"
array=$(sbatch --parsable --array="1-$shards" --output="$out/log-%a.txt" "$0" --task "$shards" "$out" "$@")
# It runs however the tasks end, so that its log names any shard that is missing or unfinished.
sbatch --dependency="afterany:${array%%;*}" --output="$out/log-merge.txt" "$0" --merge "$out"
echo "The table will be in $out/all/table.csv, and any faults in $out/log-merge.txt."
