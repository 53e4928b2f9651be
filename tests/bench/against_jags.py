"""ESS a second beside JAGS's, on its own examples and on change point models of real data."""
import statistics

import tables
from bench import Bench
from cases import CHAINS, Case, read_case
from fitting import check_means, ess_by_r, fit
from jags_runs import jags_run
from process import require_r

METHOD = """Both programs run four chains on one thread, with the same warm-up, length, monitors and initial values.
The length gives JAGS at least a second of sampling. ESS is the smallest bulk ESS, by {estimator}, among the scalars
that the case has a reference for. bcpc's CPU time is its whole process, with its summary and files. JAGS's is
compilation, warm-up and sampling, without R's start-up. In a row marked †, JAGS has no usable ESS within {seconds:g}
s: its pace is timed, and its ESS an iteration comes from the records of longer runs."""


def compare(bench: Bench, case: Case) -> float:
    jags = jags_run(bench, case)
    ours = fit(bench, *case.arguments, "--chains", CHAINS, "--threads", 1, "--warmup", case.warmup,
               "--iter", jags.iterations, folder=case.folder)
    names = list(case.posterior)
    ess, slowest = ours.smallest_ess(names) if bench.own_ess else ess_by_r(ours.draws, names)
    ratio = (ess / ours.usage.cpu) / (jags.ess / jags.cpu)
    sampling = f"{ours.timings['sample'] / ours.usage.wall:.0%}"
    tables.row(case.name + " †" * jags.projected, jags.iterations, jags.cpu, jags.ess, ours.usage.cpu, ess,
               f"`{slowest}`", ours.engine, sampling, ratio)
    check_means(ours.summary, case.posterior)
    return ratio


def measure(bench: Bench) -> None:
    groups = [bench.material(f"conformance/{group}") for group in ("classic", "real")]
    cases = {case.name: case for group in groups for case in map(read_case, group.glob("*/case.json"))}
    names = bench.select(sorted(cases))
    require_r("rjags", "jsonlite", "posterior")
    estimator = "bcpc's own estimator and R's for JAGS" if bench.own_ess else "R's `posterior` package"
    tables.paragraph(METHOD.format(estimator=estimator, seconds=bench.jags_seconds)
                     + " JAGS's figures may come from an earlier run." * (bench.jags_cache is not None))
    tables.header("Case", "Iterations", "JAGS s", "JAGS ESS", "bcpc s", "bcpc ESS", "Slowest", "Engine",
                  "Time sampling", "ESS/s ÷ JAGS's")
    ratios: dict[str, float] = {}
    for name in names:
        with bench.attempt(name):
            ratios[name] = compare(bench, cases[name])
    tables.end()
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        tables.paragraph(f"""Over {len(ratios)} of {len(cases)} cases, the geometric mean is
            {tables.figure(statistics.geometric_mean(ratios.values()))} times JAGS's ESS a second. The worst is {worst},
            at {tables.figure(ratios[worst])}. Cases below JAGS: {sum(ratio < 1 for ratio in ratios.values())}.""")
