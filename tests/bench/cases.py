"""The conformance cases of the reference material."""
import json
import re
from dataclasses import dataclass
from pathlib import Path

from fitting import Summary, reference_summary

CHAINS = 4


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    arguments: list[str]  # of `bcpc fit`
    warmup: int
    iterations: int
    posterior: Summary
    posterior_from: str


def read_case(path: Path) -> Case:
    folder, entry = path.parent, json.loads(path.read_text())
    arguments = [entry["model"], "--monitor", ",".join(entry["monitor"])]
    for option in ("data", "inits"):
        for file in entry.get(option, []):
            arguments += [f"--{option}", file]
    return Case(f"{folder.parent.name}/{folder.name}", folder, arguments, entry["warmup"], entry["iter"],
                reference_summary(entry["reference"]), entry["reference_from"])


def recorded_jags_mixing(case: Case) -> float:
    """JAGS's ESS a draw, from the best record that the reference material has of a long run."""
    sources = (case.folder.parent / "SOURCES.md").read_text()
    if listed := re.search(rf"^\| {case.folder.name} \| ([\d,]+) \| \d+ \| (?:about )?(\d+) \|", sources, re.MULTILINE):
        return int(listed[2]) / (CHAINS * int(listed[1].replace(",", "")))
    if length := re.fullmatch(r"JAGS [^,]*, (\d+) chains x (\d+)", case.posterior_from):
        ess = min((row["sd"] / row["mcse_mean"]) ** 2 for row in case.posterior.values())
        return ess / (int(length[1]) * int(length[2]))
    # A case's length is what JAGS needed for an ESS of 800, rounded up to 1, 2 or 5 times a power of ten.
    # Undoing the most that the rounding can have added errs in JAGS's favour.
    rounding = 2.5 if str(case.iterations).startswith("5") else 2
    return 800 * rounding / (CHAINS * case.iterations)
