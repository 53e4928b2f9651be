"""Chooses a case's run length, and measures JAGS at it."""
import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from bench import HERE, Bench
from cases import CHAINS, Case, recorded_jags_mixing
from fitting import ess_by_r
from process import Usage, run

WANTED_ESS = 1000
USABLE_ESS = 100
PILOT_SECONDS = 0.15
SAMPLING_SECONDS = 1.2  # a margin over one second, since the pilot is rough


@dataclass(frozen=True)
class JagsRun:
    iterations: int  # a chain, after warm-up
    cpu: float
    ess: float
    projected: bool  # only its pace was measured


def call_jags(bench: Bench, case: Case, *arguments: object) -> Usage:
    return run("Rscript", HERE / "jags.R", CHAINS, bench.seed, *arguments, folder=case.folder)


def project(bench: Bench, case: Case) -> JagsRun:
    timed = call_jags(bench, case, "time", 1)
    iterations = case.iterations // 4  # JAGS would have an ESS of 100 or more, if it converges at all
    cpu = timed.number("compile") + (case.warmup + iterations) * timed.number("iteration")
    return JagsRun(iterations, cpu, recorded_jags_mixing(case) * CHAINS * iterations, True)


def sample(bench: Bench, case: Case, iterations: int) -> JagsRun:
    draws = bench.scratch / "jags.csv"
    timed = call_jags(bench, case, "run", iterations, draws)
    if timed.number("sampling") < 1:
        return sample(bench, case, math.ceil(iterations * SAMPLING_SECONDS / max(timed.number("sampling"), 0.1)))
    cpu = sum(timed.number(stage) for stage in ("compile", "warmup", "sampling"))
    return JagsRun(iterations, cpu, ess_by_r(draws, list(case.posterior))[0], False)


def measure_jags(bench: Bench, case: Case) -> JagsRun:
    pace = call_jags(bench, case, "time", PILOT_SECONDS).number("iteration")
    ess_an_iteration = recorded_jags_mixing(case) * CHAINS
    affordable = bench.jags_seconds / pace - case.warmup
    if affordable * ess_an_iteration < 2 * USABLE_ESS:
        return project(bench, case)
    iterations = max(SAMPLING_SECONDS / pace, min(WANTED_ESS / ess_an_iteration, affordable))
    sampled = sample(bench, case, math.ceil(iterations))
    return sampled if sampled.ess >= USABLE_ESS else project(bench, case)


def read_cache(path: Path) -> dict[str, JagsRun]:
    return {name: JagsRun(**entry) for name, entry in json.loads(path.read_text()).items()} if path.exists() else {}


def jags_run(bench: Bench, case: Case) -> JagsRun:
    path = bench.jags_cache
    if path is None:
        return measure_jags(bench, case)
    if cached := read_cache(path).get(case.name):
        return cached
    measured = measure_jags(bench, case)
    cache = read_cache(path) | {case.name: measured}  # read again: another benchmark may have added to it
    written = path.with_suffix(f".{os.getpid()}")
    written.write_text(json.dumps({name: asdict(entry) for name, entry in cache.items()}, indent=1))
    written.replace(path)
    return measured
