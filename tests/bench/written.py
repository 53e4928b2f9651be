"""How often the findings of the models that `bcpc new` writes hold the truth, and claim what is not there."""
import csv
import math
import random
import resource
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import NormalDist

import tables
from bench import Bench, Failed

REPLICATIONS, SUBJECTS, VISITS, SECONDS = 40, 150, 7, 20

METHOD = f"""Each row is cohorts of {SUBJECTS} subjects with up to {VISITS} visits, fitted with `--ess 200 --max-time {SECONDS}`.
Coverage is of the 95% intervals of `findings`, over all that have a true value, and then for the one that is covered least.
A fit that has not converged counts for coverage, and claims nothing."""


@dataclass(frozen=True)
class Truth:
    """Time is age. x is 0 or 1, and the rest are at x = 0.5."""
    options: str = ""
    family: str = "normal"
    level: float = 26
    slopes: tuple[float, float] = (-0.1, -1.1)
    change: float = 76
    sds: tuple[float, float, float, float] = (2, 0.08, 0.25, 2.5)  # of the level, the slopes and the change point
    effects: tuple[float, float, float, float] = (1.5, 0.05, -0.2, 2)  # of x on the same
    claim: str = ""  # a finding that is not there


LATENT = Truth(level=0.8, slopes=(-0.03, -0.4), sds=(0.7, 0.03, 0.1, 2.5), effects=(0.5, 0.02, -0.08, 2))
DESIGNS = {
    "normal": Truth(),
    "t": Truth("--family t", "t"),
    "ceiling": Truth("--ceiling 28", "ceiling"),
    "ordinal": replace(LATENT, options="--family ordinal", family="ordinal"),
    "binomial": replace(LATENT, options="--family binomial:30", family="binomial"),
    "cases and controls": Truth("--changes-if case --align onset", change=-4),
    "event and entry": Truth("--event end,died --entry entry"),
    "covariate on the level alone": Truth(effects=(3, 0, 0, 0), claim="effect_change"),
    "straight lines": Truth(slopes=(-0.4, -0.4), effects=(1.5, 0, 0, 0), claim="turn"),
}


def score(rng: random.Random, family: str, mean: float) -> float:
    if family == "t":
        return mean + rng.gauss(0, 1) / math.sqrt(rng.gammavariate(2, 0.5))
    if family == "ordinal":
        latent = rng.gauss(mean, 1)
        return sum(latent > cut for cut in (-3, -2, -0.8, 0, 0.7, 1.8))
    if family == "binomial":
        return sum(rng.random() < 1 / (1 + math.exp(-mean)) for _ in range(30))
    return min(rng.gauss(mean, 1), 28 if family == "ceiling" else math.inf)


def subject_rows(rng: random.Random, truth: Truth, number: int) -> list[dict]:
    x, case, entry, onset = number % 2, number % 3 > 0, rng.uniform(64, 76), rng.uniform(76, 86)
    deviates = [rng.gauss(0, 1) for _ in truth.sds]
    deviates[1] = 0.3 * deviates[0] + math.sqrt(1 - 0.3**2) * deviates[1]
    level, before, after, change = (mean + effect * (x - 0.5) + sd * deviate for mean, effect, sd, deviate in
                                    zip((truth.level, *truth.slopes, truth.change), truth.effects, truth.sds, deviates))
    death = math.exp(rng.gauss(math.log(81) + 0.02 * truth.sds[3] * deviates[3], 0.05)) if "--event" in truth.options else 200
    if "--align" in truth.options:
        change = onset + change if case else math.inf
    if truth.claim == "turn":
        after = before
    end = min(death, entry + 2 * VISITS)
    ages = [age for age in (entry + 2 * visit for visit in range(VISITS)) if age < end]
    return [{"id": number, "age": age, "x": x, "case": int(case), "onset": onset if case else "", "entry": entry, "end": end,
             "died": int(end == death),
             "y": score(rng, truth.family, level + before * (age - 75) + (after - before) * max(age - change, 0))}
            for age in ages]


def true_findings(truth: Truth, rows: list[dict]) -> dict[str, float]:
    subjects = {row["id"]: row["x"] for row in rows}
    share, time = sum(subjects.values()) / len(subjects), sum(row["age"] for row in rows) / len(rows)
    before, after, change = (mean + effect * (share - 0.5) for mean, effect in
                             zip((*truth.slopes, truth.change), truth.effects[1:]))
    if truth.claim == "turn":
        return {"turn": 0}
    return {"change": change, "slope_before": before, "slope_after": after, "turn": after - before,
            "spread": math.hypot(truth.sds[3], truth.effects[3] / 2),
            "effect_level": truth.effects[0] + truth.effects[1] * (time - 75), "effect_before": truth.effects[1],
            "effect_after": truth.effects[2], "effect_change": truth.effects[3]}


def bcpc(bench: Bench, *words: object) -> str:
    done = subprocess.run([str(word) for word in (bench.bcpc, *words)], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise Failed(done.stderr)
    return done.stdout


def replicate(bench: Bench, name: str, number: int) -> tuple[dict[str, bool], dict[str, str]]:
    truth, rng, rows = DESIGNS[name], random.Random(f"{bench.seed} {name} {number}"), []
    while len({row["id"] for row in rows}) < SUBJECTS:
        rows += subject_rows(rng, truth, rng.randrange(10**9))
    data, run = bench.scratch / f"{number}.csv", bench.scratch / f"run-{number}"
    with data.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    bcpc(bench, "fit", bench.scratch / "model.bcp", "--data", data, "--out", run, "--overwrite", "--seed", number, "--threads", 1,
         "--ess", 200, "--max-time", SECONDS, "--format", "csv")
    found = {row["finding"]: row for row in csv.DictReader(bcpc(bench, "findings", run, "--format", "csv").splitlines())}
    held = {key: float(found[key]["lower"]) <= value <= float(found[key]["upper"])
            for key, value in true_findings(truth, rows).items()}
    return held, {key: row["status"] for key, row in found.items()}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_coverage(bench: Bench, name: str) -> None:
    truth, count, began = DESIGNS[name], max(1, round(REPLICATIONS * bench.effort)), children_seconds()
    (bench.scratch / "model.bcp").write_text(
        bcpc(bench, "new", "--id", "id", "--time", "age", "--outcome", "y", "--covariates", "x", *truth.options.split()))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda number: replicate(bench, name, number), range(count)))
    held = Counter()
    for own, _ in results:
        held.update(own)
    worst = min(held, key=held.get)
    least = 0.95 + NormalDist().inv_cdf(0.0002) * math.sqrt(0.95 * 0.05 / count)
    claims = f"{sum(status[truth.claim] == 'clear' for _, status in results)} of `{truth.claim}`" if truth.claim else ""
    tables.row(name, count, f"{held.total() / len(held) / count:.0%}",
               f"{held[worst] / count:.0%}" + " (missed)" * (held[worst] / count < least), f"`{worst}`", claims,
               sum(status["turn"] == "unconverged" for _, status in results), (children_seconds() - began) / count)


def measure(bench: Bench) -> None:
    wanted = bench.select(list(DESIGNS))
    tables.paragraph(METHOD)
    tables.header("Design", "Cohorts", "Coverage", "Least", "Of", "False claims", "Not converged", "CPU s a fit")
    for name in wanted:
        with bench.attempt(name):
            print_coverage(bench, name)
    tables.end()
