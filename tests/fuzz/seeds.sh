#!/usr/bin/env bash
# Usage, from the project's root: tests/fuzz/seeds.sh FOLDER
# Fills a folder for each target with first inputs, cut from the shipped models and the tests' own files.
set -euo pipefail
out=$1
mkdir -p "$out"/{parser,data,graph}

cp models/*.bcp models/priors/*.bcp models/studies/*.bcp "$out/parser"
cp tests/data/forms/visits* "$out/data"
head -n 20 models/data/cohort.csv | tee "$out/data/comma" | tr ',.' ';,' >"$out/data/semicolon"
printf '{"n": 2, "y": [[1, null], [3e2, 4]], "id": ["a", "b"]}' >"$out/data/json"
printf 'list(n = 2, y = structure(.Data = c(1, NA, 3, 4), .Dim = c(2, 2)))' >"$out/data/list"
printf 'x[] y[,1] y[,2]\n1 2 NA\n4 5 6\nEND\n' >"$out/data/rectangular"
printf 'Visits\n\n"id"\t"day"\n007\t2020-01-31\n008\t3 Feb 2021\n' >"$out/data/dates"

for model in models/*.bcp; do
    { sed 's/#.*//' "$model"; echo '--- data'; head -n 30 models/data/cohort.csv; } >"$out/graph/${model##*/}"
done

awk -v out="$out" '
    /^===/ {
        close(graph); close(parser); close(data)
        graph = out "/graph/" ++n; parser = out "/parser/" n; data = out "/data/" n
        part = "model"; bare = FILENAME ~ /plans/
        if (bare) print "model {" > graph
        next
    }
    FNR == 1 { part = "gives" }
    /^--- / { part = $2 }
    /^--- gives/ && bare { print "}" > graph }
    part != "gives" { print > graph }
    part == "model" { print > parser }
    part == "data" && !/^--- / { print > data }
' tests/golden/*.txt
