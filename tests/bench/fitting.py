"""Runs `bcpc fit`, and reads what it wrote."""
import csv
import json
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench import HERE, Bench, Failed
from process import Usage, run

Summary = dict[str, dict[str, float]]  # by variable, then by column


@dataclass(frozen=True)
class Fit:
    usage: Usage
    summary: Summary
    engine: str
    timings: dict[str, float]  # seconds on the clock, by stage
    draws: Path  # valid until the next fit

    def smallest_ess(self, names: list[str] | None = None) -> tuple[float, str]:
        values = [(self.summary[name]["ess_bulk"], name) for name in names or self.summary]
        return min((pair for pair in values if not math.isnan(pair[0])), default=(math.nan, "none"))


def read_summary(path: Path) -> Summary:
    with path.open(newline="") as file:
        return {row.pop("variable"): {column: math.nan if text == "NA" else float(text) for column, text in row.items()}
                for row in list(csv.DictReader(file))}


def fit(bench: Bench, *arguments: object, folder: Path | None = None, wrapper: tuple[object, ...] = ()) -> Fit:
    out = bench.scratch / "run"
    shutil.rmtree(out, ignore_errors=True)
    usage = run(*wrapper, bench.bcpc, "fit", *arguments, "--seed", bench.seed, "--out", out, folder=folder)
    manifest = json.loads((out / "run.json").read_text())
    return Fit(usage, read_summary(out / "summary.csv"), manifest["engine"], manifest["timings"], out / "draws.csv")


def iteration_seconds(long: Fit, short: Fit, more_iterations: int) -> float:
    """From two runs that differ only in length; NaN if the difference is small enough to be noise."""
    extra = long.usage.cpu - short.usage.cpu
    return extra / more_iterations if extra > short.usage.cpu / 4 else math.nan


def ess_by_r(draws: Path, names: list[str]) -> tuple[float, str]:
    """The smallest bulk ESS by R's posterior package, and whose it is."""
    ess, name = run("Rscript", HERE / "ess.R", draws, *names).output.split()
    return float(ess), name


def check_means(summary: Summary, reference: Summary) -> None:
    """Speed counts only on the right answer: five Monte Carlo errors, and a little for their own error."""
    for name, want in reference.items():
        got = summary[name]
        noise = math.hypot(0 if math.isnan(got["mcse_mean"]) else got["mcse_mean"], want["mcse_mean"])
        if not abs(got["mean"] - want["mean"]) <= 5 * noise + 0.02 * want["sd"]:
            raise Failed(f"wrong posterior: {name} has the mean {got['mean']:.5g}, not {want['mean']:.5g}")


def reference_summary(posterior: Summary) -> Summary:
    """Gives a posterior of the reference material the columns of a summary."""
    return {name: {**row, "mcse_mean": row["mcse"]} for name, row in posterior.items()}
