"""Whether the speed survives another way of writing a model, or a change to it."""
import json
from dataclasses import dataclass

import tables
from bench import Bench, Failed
from fitting import Fit, check_means, fit, iteration_seconds
from variants import BASE, NEIGHBOURS, SUBJECTS, WAYS, Variant

WARMUP, ITERATIONS = 1000, 20000

METHOD = """The base is the bivariate broken-stick model in long form, on {subjects} simulated subjects of seven
visits. Each row is one chain of {iterations:,} iterations after {warmup:,}, with the default engine. ESS is the
smallest bulk ESS among the population parameters, and its time is the CPU time of the whole process. The time of an
iteration is the difference from a run that ends after warm-up."""
WAY_METHOD = """These have the base's posterior, and their means are checked against its. `one-vector` keeps a
subject's eight effects in one row, with a prior for each block; `one-dmnorm` gives that row one prior, of
block-diagonal precision."""
NEIGHBOUR_METHOD = """These are other models, so each is held against its cost in multiply-adds a subject. Each change
point costs 7(q+1)(q+2)/2 for the cross products of seven visits and an outcome's q linear effects, and g³/3
to solve for the g linear effects that are correlated. Each such group costs g(g+x)²/2 more for its population
means and x covariate coefficients. The last two columns are 1 for a model that is as fast for its cost as the base.
The last also counts how well the chain mixes, which belongs in part to the posterior."""


@dataclass(frozen=True)
class Speed:
    fit: Fit
    iteration: float  # CPU seconds

    def ess_a_second(self) -> float:
        return self.fit.smallest_ess()[0] / self.fit.usage.cpu

    def cells(self) -> tuple[float, float, str, float]:
        ess, slowest = self.fit.smallest_ess()
        return self.iteration * 1e6, ess, f"`{slowest}`", self.ess_a_second()


def speed_of(bench: Bench, variant: Variant) -> Speed:
    model, data = bench.scratch / "model.bcp", bench.scratch / "data.json"
    model.write_text(variant.text())
    data.write_text(json.dumps(variant.data(bench.seed)))
    arguments = (model, "--data", data, "--monitor", variant.monitor(), "--chains", 1, "--threads", 1,
                 "--warmup", WARMUP)
    iterations = bench.length(ITERATIONS)
    long = fit(bench, *arguments, "--iter", iterations)
    short = fit(bench, *arguments, "--iter", 1, "--engine", long.engine)
    return Speed(long, iteration_seconds(long, short, iterations - 1))


def check_truth(speed: Speed, variant: Variant) -> None:
    """A chain in a false mode can have a fine ESS."""
    truth = {f"change[{j}]": mean for j, mean in enumerate(variant.changes(), 1)}
    truth |= {f"var.noise[{k}]": outcome.noise ** 2 for k, outcome in enumerate(variant.outcomes, 1)}
    for name, value in truth.items():
        got = speed.fit.summary[name]
        if not abs(got["mean"] - value) < 5 * got["sd"]:
            raise Failed(f"{name} is {got['mean']:.4g} (sd {got['sd']:.2g}), but was simulated as {value}")


def print_ways(bench: Bench, names: list[str], base: Speed) -> None:
    tables.paragraph(WAY_METHOD)
    tables.header("Written", "µs an iteration", "ESS", "Slowest", "ESS/s", "ESS/s ÷ base's")
    tables.row("base", *base.cells(), 1.0)
    for name in names:
        with bench.attempt(name):
            speed = speed_of(bench, WAYS[name])
            tables.row(name, *speed.cells(), speed.ess_a_second() / base.ess_a_second())
            check_means(speed.fit.summary, base.fit.summary)
    tables.end()


def print_neighbours(bench: Bench, names: list[str], base: Speed) -> None:
    tables.paragraph(NEIGHBOUR_METHOD)
    tables.header("Model", "µs an iteration", "ESS", "Slowest", "ESS/s", "Cost ÷ base's", "Iterations/s for its cost",
                  "ESS/s for its cost")
    tables.row("base", *base.cells(), 1.0, 1.0, 1.0)
    for name in names:
        with bench.attempt(name):
            speed, cost = speed_of(bench, NEIGHBOURS[name]), NEIGHBOURS[name].operations() / BASE.operations()
            tables.row(name, *speed.cells(), cost, cost * base.iteration / speed.iteration,
                       cost * speed.ess_a_second() / base.ess_a_second())
            check_truth(speed, NEIGHBOURS[name])
    tables.end()


def measure(bench: Bench) -> None:
    names = bench.select(["base", *WAYS, *NEIGHBOURS])
    tables.paragraph(METHOD.format(subjects=SUBJECTS, iterations=bench.length(ITERATIONS), warmup=WARMUP))
    base = speed_of(bench, BASE)
    check_truth(base, BASE)
    print_ways(bench, [name for name in names if name in WAYS], base)
    if neighbours := [name for name in names if name in NEIGHBOURS]:
        print_neighbours(bench, neighbours, base)
