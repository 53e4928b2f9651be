"""How time and memory grow with the subjects, the threads and the length of a run."""
from dataclasses import dataclass

import tables
from bench import Bench, Failed
from cohorts import write_smooth_cohort
from fitting import Fit, fit, iteration_seconds
from process import require_program

# Each name has its subjects, and the iterations that take a few seconds.
SIZES = {"1k-subjects": (1000, 4000), "10k-subjects": (10000, 600), "100k-subjects": (100000, 200)}
THREADED_SIZE = SIZES["10k-subjects"]
LONG_RUN_SUBJECTS, RUN_LENGTHS = 1000, (3000, 30000)

GROWTH_METHOD = """The shipped smooth polynomial model, on simulated subjects of seven visits, with one chain on one
thread and no warm-up. Compiling is the CPU time of a whole run of one iteration, so it includes reading the data and
finding a start; the start's share is by the run's own clock. The time of an iteration is the difference from a longer
run, whose peak resident memory is given. Growth is the cost a subject over the first row's: 1 is linear."""


@dataclass(frozen=True)
class Sized:
    fit: Fit
    megabytes: float


def fit_cohort(bench: Bench, subjects: int, iterations: int, *arguments: object, threads: int = 1) -> Sized:
    data, peak = bench.scratch / f"{subjects}.csv", bench.scratch / "peak"
    if not data.exists():
        write_smooth_cohort(data, subjects, bench.seed)
    # A direct child's peak memory is never reported below this process's, so a small program stands between.
    done = fit(bench, "smooth_polynomial", "--data", data, "--chains", 1, "--threads", threads, "--warmup", 0,
               "--iter", iterations, *arguments, wrapper=("time", "--format", "%M", "--output", peak))
    return Sized(done, int(peak.read_text()) * 1024 / 1e6)


def print_growth(bench: Bench, names: list[str]) -> None:
    tables.paragraph(GROWTH_METHOD)
    tables.header("Subjects", "Engine", "Compiling, s", "Of it the start", "In iterations", "ms an iteration",
                  "Peak MB", "Growth: compiling", "Growth: iteration", "Growth: memory")
    first: list[float] = []
    for name in names:
        with bench.attempt(name):
            subjects, iterations = SIZES[name][0], bench.length(SIZES[name][1])
            long = fit_cohort(bench, subjects, iterations)
            short = fit_cohort(bench, subjects, 1, "--engine", long.fit.engine).fit
            iteration = iteration_seconds(long.fit, short, iterations - 1)
            each = [cost / subjects for cost in (short.usage.cpu, iteration, long.megabytes)]
            first = first or each
            tables.row(subjects, long.fit.engine, short.usage.cpu, f"{short.timings['start'] / short.usage.wall:.0%}",
                       short.usage.cpu / iteration, iteration * 1e3, long.megabytes,
                       *(cost / unit for cost, unit in zip(each, first)))
    tables.end()


def print_threads(bench: Bench) -> None:
    subjects, iterations = THREADED_SIZE[0], bench.length(THREADED_SIZE[1])
    tables.paragraph(f"One chain of {iterations:,} iterations on {subjects:,} subjects. This needs two idle cores.")
    tables.header("Threads", "Sampling, s on the clock", "Speed-up", "Process CPU s", "Same draws")
    runs = []
    for threads in (1, 2):
        done = fit_cohort(bench, subjects, iterations, threads=threads).fit
        runs.append((done.timings["sample"], done.draws.read_bytes()))
        tables.row(threads, runs[-1][0], runs[0][0] / runs[-1][0], done.usage.cpu,
                   "yes" if runs[-1][1] == runs[0][1] else "no")
    tables.end()
    if runs[0][1] != runs[1][1]:
        raise Failed("two threads gave other draws than one")


def print_lengths(bench: Bench) -> None:
    tables.paragraph(f"One chain on {LONG_RUN_SUBJECTS:,} subjects, with its summary.")
    tables.header("Iterations", "Engine", "Peak MB", "÷ the short run's")
    peaks = []
    for iterations in map(bench.length, RUN_LENGTHS):
        done = fit_cohort(bench, LONG_RUN_SUBJECTS, iterations)
        peaks.append(done.megabytes)
        tables.row(iterations, done.fit.engine, done.megabytes, done.megabytes / peaks[0])
    tables.end()


def measure(bench: Bench) -> None:
    require_program("time")
    names = bench.select([*SIZES, "threads", "long-run"])
    if sizes := [name for name in names if name in SIZES]:
        print_growth(bench, sizes)
    if "threads" in names:
        with bench.attempt("threads"):
            print_threads(bench)
    if "long-run" in names:
        print_lengths(bench)
