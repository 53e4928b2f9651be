#!/usr/bin/env bash
# Usage: docs/figures/make.sh PROGRAM [LESSON.md]...
#
# Remakes the pictures by running the lessons. A lesson's picture NN-NAME.svg is the file NAME.svg that its commands
# write, itself or in figuresN/; NN-RUN-NAME.svg may be RUN-figures/NAME.svg.
set -euo pipefail
program=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

[[ $# -gt 0 ]] || set -- docs/tutorial/[0-9]*.md
for lesson in "$@"; do
    folder=$scratch/$(basename "$lesson")
    tests/docs/run-page.sh "$program" "$lesson" "$folder"
    for picture in $(grep -oP '\(figures/\K[^)]+' "$lesson"); do
        made=$folder/${picture#*-}
        rest=${picture#*-}
        [[ -e $made ]] || made=$folder/figures$((10#${picture%%-*}))/$rest
        [[ -e $made ]] || made=$folder/${rest%%-*}-figures/${rest#*-}
        cp "$made" "docs/tutorial/figures/$picture"
    done
done

"$program" fit smooth_polynomial --data models/data/cohort.csv --seed 1 --out "$scratch/run"
"$program" report "$scratch/run" --out "$scratch/report.html" --figures "$scratch/figures"
cp "$scratch/figures/population.svg" docs/figures/
