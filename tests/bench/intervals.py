"""How often the shipped models' 95% intervals, under their default priors, hold the truth."""
import csv
import random
from collections import Counter

import tables
from bench import Bench
from designs import DESIGNS, MODELS
from fitting import fit

REPLICATIONS, CHAINS, ITERATIONS = 12, 2, 3000
LEAST_COVERAGE = 0.6  # a true 95% falls below this about once in 5,000 tries
STUCK_RHAT = 1.1

METHOD = f"""Each model is fitted to cohorts drawn from itself by designs.py, with {CHAINS} chains of {ITERATIONS:,} iterations.
Coverage is over all the true values, and then for the one that is covered least. A fit is stuck if one of them has an R-hat
over {STUCK_RHAT}; it counts like any other."""


def print_coverage(bench: Bench, model: str, design: str) -> None:
    data, replications = bench.scratch / "cohort.csv", max(1, round(REPLICATIONS * bench.effort))
    held, stuck, cpu = Counter(), 0, 0.0
    for replication in range(replications):
        cohort = MODELS[model](random.Random(f"{bench.seed} {model} {design} {replication}"), DESIGNS[design])
        with data.open("w", newline="") as file:
            writer = csv.DictWriter(file, cohort.rows[0])
            writer.writeheader()
            writer.writerows(cohort.rows)
        done = fit(bench, model, "--data", data, *cohort.options, "--monitor", ",".join(cohort.truths),
                   "--chains", CHAINS, "--iter", ITERATIONS, "--keep", 10, "--threads", 1)
        for node, truth in cohort.truths.items():
            held[node] += done.summary[node]["q2.5"] <= truth <= done.summary[node]["q97.5"]
        stuck += any(done.summary[node]["rhat"] > STUCK_RHAT for node in cohort.truths)
        cpu += done.usage.cpu
    worst = min(held, key=held.get)
    least = held[worst] / replications
    tables.row(f"`{model}`", design, f"{held.total() / len(held) / replications:.0%}",
               f"{least:.0%}" + " (missed)" * (least < LEAST_COVERAGE), f"`{worst}`", stuck, cpu / replications)


def measure(bench: Bench) -> None:
    names = {f"{model}/{design}": (model, design) for model in MODELS for design in DESIGNS}
    wanted = bench.select(list(names))
    tables.paragraph(METHOD)
    tables.header("Model", "Design", "Coverage", "Least", "Of", "Stuck", "CPU s a fit")
    for name in wanted:
        with bench.attempt(name):
            print_coverage(bench, *names[name])
    tables.end()
