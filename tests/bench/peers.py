"""bcpc, JAGS, Stan and NIMBLE on the smooth polynomial model."""
import json
import os
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tables
from bench import Bench, Skipped
from fitting import Summary, check_means, ess_by_r, fit, reference_summary
from peer_draws import from_nimble, from_stan, read_draws, rewrite
from process import require_program, require_r, run

CHANGE_SCALE = 100
RELIABLE_ESS = 100

METHOD = """One chain each, with default samplers, on the same posterior: the smooth polynomial model of 238 subjects.
Stan and NIMBLE start near the truth, since their own starts can settle in a false mode. Times are CPU seconds, without
R's start-up; sampling includes warm-up. ESS is the smallest bulk ESS of the same population parameters, by R's
`posterior` package. One under {reliable}, marked †, is too small to be reliable: it and its row's ratios may be out
severalfold. The error is the largest distance of a mean from the known posterior's, in posterior sds."""


@dataclass(frozen=True)
class Sampled:
    compiling: float
    sampling: float
    draws: Path


def known_posterior(bench: Bench) -> Summary:
    known = json.loads(bench.material("bench/reference.json").read_text())
    return reference_summary(known["smooth_polynomial"]["posterior"])


def run_bcpc(bench: Bench, warmup: int, iterations: int) -> Sampled:
    posterior = known_posterior(bench)
    arguments = (bench.material("bench/peers/smooth_polynomial.bug"), "--data", bench.material("bench/scenario1.csv"),
                 "--set", f"change.scale={CHANGE_SCALE}", "--monitor", ",".join(posterior),
                 "--chains", 1, "--threads", 1)
    long = fit(bench, *arguments, "--warmup", warmup, "--iter", iterations)
    check_means(long.summary, posterior)
    draws = long.draws.rename(bench.scratch / "bcpc.csv")
    compiling = fit(bench, *arguments, "--warmup", 0, "--iter", 1, "--engine", long.engine).usage.cpu
    return Sampled(compiling, long.usage.cpu - compiling, draws)


def run_jags(bench: Bench, warmup: int, iterations: int) -> Sampled:
    require_r("rjags")
    draws = bench.scratch / "jags.csv"

    def seconds(*length: int) -> float:
        used = run("Rscript", bench.material("bench/peers/jags.R"), bench.material("bench/peers/smooth_polynomial.bug"),
                   bench.material("bench/scenario1.csv"), CHANGE_SCALE, *length, bench.seed, draws)
        return used.number("cpu_seconds")

    compiling = seconds(0, 1)
    return Sampled(compiling, seconds(warmup, iterations) - compiling, draws)


def run_nimble(bench: Bench, warmup: int, iterations: int) -> Sampled:
    rscript = require_program(os.environ.get("NIMBLE_RSCRIPT", "Rscript"))
    require_r("nimble", rscript=rscript)
    # An R from conda expects its own compilers, which lie beside it.
    environment = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(rscript), os.environ["PATH"]])}
    draws = bench.scratch / "nimble.csv"
    used = run(rscript, bench.material("bench/peers/nimble.R"), bench.material("bench/scenario1.csv"), CHANGE_SCALE,
               warmup, iterations, bench.seed, draws, environment=environment)
    rewrite(draws, from_nimble)
    return Sampled(used.number("compile_seconds"), used.number("cpu_seconds"), draws)


def write_stan_inputs(bench: Bench) -> None:
    rows = list(read_draws(bench.material("bench/scenario1.csv")))
    ids = [int(row["id"]) for row in rows]
    subjects = max(ids)
    data = {"rows": len(rows), "subjects": subjects, "id": ids, "t": [row["t"] for row in rows],
            "y": [[row[name] for row in rows] for name in ("y1", "y2")], "change_scale": CHANGE_SCALE}
    pairs = [[0, 0]] * subjects
    start = {"level": [70, 28], "onset": [15, 10], "slope": [[-0.2, -3], [0.2, -0.4]], "var_level": [10, 10],
             "var_noise": [10, 10], "cov_slope": [[[1, 0], [0, 1]]] * 2, "cov_change": [[25, 0], [0, 25]],
             "z_level": [[0] * subjects] * 2, "z_slope": [pairs] * 2, "z_change": pairs}
    (bench.scratch / "data.json").write_text(json.dumps(data))
    (bench.scratch / "start.json").write_text(json.dumps(start))


def run_stan(bench: Bench, warmup: int, iterations: int) -> Sampled:
    cmdstan = os.environ.get("CMDSTAN", "")
    if not cmdstan or not Path(cmdstan, "makefile").exists():
        raise Skipped("CMDSTAN does not name CmdStan's folder")
    program, draws = bench.scratch / "model", bench.scratch / "stan.csv"
    shutil.copyfile(bench.material("bench/peers/smooth_polynomial.stan"), program.with_suffix(".stan"))
    write_stan_inputs(bench)
    # The variables of a make that started us are not meant for CmdStan's.
    compiled = run("make", program, folder=Path(cmdstan), environment={**os.environ, "MAKEFLAGS": ""})
    sampled = run(program, "sample", f"num_warmup={warmup}", f"num_samples={iterations}", "data", "file=data.json",
                  "init=start.json", "random", f"seed={bench.seed}", "output", f"file={draws}", folder=bench.scratch)
    rewrite(draws, from_stan)
    return Sampled(compiled.cpu, sampled.cpu, draws)


# Each program's warm-up and length. The peers' take about two minutes.
PROGRAMS: dict[str, tuple[Callable[[Bench, int, int], Sampled], int, int]] = {
    "bcpc": (run_bcpc, 2000, 40000),
    "jags": (run_jags, 2000, 10000),
    "stan": (run_stan, 400, 800),
    "nimble": (run_nimble, 2000, 15000),
}


def largest_error(draws: Path, posterior: Summary) -> float:
    rows = list(read_draws(draws))
    return max(abs(statistics.fmean(row[name] for row in rows) - known["mean"]) / known["sd"]
               for name, known in posterior.items())


def print_row(bench: Bench, name: str, posterior: Summary, ours: float | None) -> float:
    """Returns the program's ESS a second, compilation included."""
    sample, warmup, iterations = PROGRAMS[name][0], *map(bench.length, PROGRAMS[name][1:])
    done = sample(bench, warmup, iterations)
    ess, slowest = ess_by_r(done.draws, list(posterior))
    speed = ess / (done.compiling + done.sampling)
    tables.row(name, f"{warmup:,} + {iterations:,}", done.compiling, done.sampling,
               tables.figure(ess) + " †" * (ess < RELIABLE_ESS), f"`{slowest}`", largest_error(done.draws, posterior),
               ess / done.sampling, speed, 1.0 if ours is None else ours / speed)
    return speed


def measure(bench: Bench) -> None:
    names, posterior = bench.select(list(PROGRAMS)), known_posterior(bench)
    require_r("posterior")
    tables.paragraph(METHOD.format(reliable=RELIABLE_ESS))
    tables.header("Program", "Warm-up + iterations", "Compiling, s", "Sampling, s", "ESS", "Slowest", "Error",
                  "ESS/s sampling", "ESS/s in all", "bcpc's ÷ it")
    ours = print_row(bench, "bcpc", posterior, None)
    skipped = []
    for name in (name for name in names if name != "bcpc"):
        with bench.attempt(name):
            try:
                print_row(bench, name, posterior, ours)
            except Skipped as reason:
                skipped.append(f"Skipped {name}: {reason}.")
    tables.end()
    for note in skipped:
        tables.paragraph(note)
