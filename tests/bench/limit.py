"""bcpc beside a hand-written sampler, by the reference material's own script."""
import re
import sys

import tables
from bench import Bench, Failed, Skipped
from process import require_r, run

MODELS = ("broken_stick", "bacon_watts", "smooth_polynomial")
ENGINES = ("jit", "interp")
SEEDS = 5
RESULT = re.compile(r"bcpc (\S+), limit (\S+), JAGS (\S+): (\S+) x JAGS, (\S+) of the limit")

METHOD = """The limit is a sampler written by hand, in vectorised C, for these three models alone. Each figure is the
smallest bulk ESS a CPU second of the whole process, for one chain on 238 subjects: the median over seeds {first} to
{last}. JAGS's pace is timed in the same run, and its ESS an iteration comes from longer runs."""


def require_libraries(bench: Bench) -> None:
    probe = bench.scratch / "probe.c"
    probe.write_text("#include <sleef.h>\nint main(void) { return 0; }\n")
    try:
        run("cc", probe, "-o", probe.with_suffix(""), "-lsleef")
    except (Failed, FileNotFoundError) as error:
        raise Skipped("the hand-written sampler needs a C compiler and SLEEF") from error


def measure(bench: Bench) -> None:
    script = bench.material("bench/speed.py")
    names = bench.select([f"{model}/{engine}" for engine in ENGINES for model in MODELS])
    require_r("rjags", "posterior")
    require_libraries(bench)
    seeds = max(1, round(SEEDS * bench.effort))
    tables.paragraph(METHOD.format(first=bench.seed, last=bench.seed + seeds - 1))
    tables.header("Model", "Engine", "bcpc", "Limit", "JAGS", "bcpc ÷ JAGS", "bcpc ÷ limit")
    for name in names:
        with bench.attempt(name):
            model, engine = name.split("/")
            said = run(sys.executable, script, bench.bcpc, model, "--engine", engine, "--seed", bench.seed,
                       "--seeds", seeds).output
            if not (result := RESULT.search(said)):
                raise Failed(f"{script.name} printed no result: {said}")
            tables.row(f"`{model}`", engine, *map(float, result.groups()))
    tables.end()
