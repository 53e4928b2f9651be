"""The time from a small model's text to its summary, with default options."""
import random
import shutil
import statistics
from dataclasses import dataclass

import tables
from bench import Bench
from process import Usage, run

REPEATS = 21

METHOD = """bcpc has default options, so it runs four chains until they converge, writes a run folder and prints the
summary. The `jags` program runs four chains of 1,000 iterations after 1,000, and writes its draws but no summary. Each
figure is the median of {repeats} whole processes, the two programs taking turns."""

JAGS_SCRIPT = """model in model.bug
data in data.R
compile, nchains(4)
initialize
update 1000
{monitors}
update 1000
coda *
"""


@dataclass(frozen=True)
class Small:
    text: str
    monitors: tuple[str, ...]  # for JAGS, which has no default
    data: dict[str, list[float]]


def small_models(seed: int) -> dict[str, Small]:
    rng = random.Random(seed)
    x: list[float] = [i - 9.5 for i in range(20)]
    prior = "a ~ dnorm(0, 1.0E-4)\n  b ~ dnorm(0, 1.0E-4)\n"
    noise = "  tau ~ dgamma(0.001, 0.001)\n"
    return {
        "regression": Small("for (i in 1:20) { y[i] ~ dnorm(a + b * x[i], tau) }\n  " + prior + noise,
                            ("a", "b", "tau"), {"x": x, "y": [rng.gauss(3 + t / 2, 1) for t in x]}),
        "logistic": Small("for (i in 1:20) { y[i] ~ dbin(ilogit(a + b * x[i]), 30) }\n  " + prior, ("a", "b"),
                          {"x": x, "y": [sum(rng.random() < 0.5 + t / 25 for _ in range(30)) for t in x]}),
        "change-point": Small("for (i in 1:20) { y[i] ~ dnorm(a + b * max(x[i] - at, 0), tau) }\n"
                              "  at ~ dunif(-8, 8)\n  " + prior + noise, ("a", "b", "at", "tau"),
                              {"x": x, "y": [rng.gauss(3 - max(t, 0), 1) for t in x]}),
    }


def write_inputs(bench: Bench, model: Small) -> None:
    (bench.scratch / "model.bug").write_text(f"model {{\n  {model.text}}}\n")
    (bench.scratch / "data.R").write_text("".join(f"{name} <- c({', '.join(map(str, values))})\n"
                                                  for name, values in model.data.items()))
    monitors = "\n".join(f"monitor {name}" for name in model.monitors)
    (bench.scratch / "script").write_text(JAGS_SCRIPT.format(monitors=monitors))


def milliseconds(usages: list[Usage]) -> tuple[float, float]:
    return 1e3 * statistics.median(used.wall for used in usages), 1e3 * statistics.median(used.cpu for used in usages)


def print_row(bench: Bench, name: str, jags: str | None) -> None:
    ours, theirs = [], []
    for repeat in range(REPEATS):
        ours.append(run(bench.bcpc, "fit", "model.bug", "--data", "data.R", "--seed", bench.seed + repeat,
                        "--out", f"{name}-{repeat}", folder=bench.scratch))
        if jags:
            theirs.append(run(jags, "script", folder=bench.scratch))
    wall, cpu = milliseconds(ours)
    beside = (milliseconds(theirs)[1], cpu / milliseconds(theirs)[1]) if jags else ()
    tables.row(name, wall, cpu, *beside)


def measure(bench: Bench) -> None:
    models, jags = small_models(bench.seed), shutil.which("jags")
    names = bench.select(list(models))
    tables.paragraph(METHOD.format(repeats=REPEATS) + ("" if jags else " JAGS is skipped: it is not installed."))
    tables.header("Model, of 20 rows", "ms on the clock", "CPU ms", *(("JAGS CPU ms", "CPU ÷ JAGS's") if jags else ()))
    for name in names:
        with bench.attempt(name):
            write_inputs(bench, models[name])
            print_row(bench, name, jags)
    tables.end()
