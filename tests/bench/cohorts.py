"""Simulates cohorts of subjects with seven visits."""
import csv
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

VISITS = 7
CHANGE_CORRELATION = 0.4
Row = dict[str, float]
Normal = tuple[float, float]  # the mean and the sd


@dataclass(frozen=True)
class Outcome:
    level: Normal  # at the first change point
    slopes: tuple[Normal, ...]
    changes: tuple[Normal, ...]
    noise: float  # sd


ONE_CHANGE = (Outcome((67, 4), ((-0.2, 0.3), (-3, 1.4)), ((15, 4),), 2),
              Outcome((30, 4), ((0.2, 0.4), (-0.8, 0.4)), ((12, 3),), 1),
              Outcome((50, 4), ((0, 0.3), (-2, 1)), ((14, 3),), 1.5))
TWO_CHANGES = (Outcome((67, 4), ((-0.2, 0.3), (-3, 1), (-0.5, 0.5)), ((10, 2), (18, 2)), 2),
               Outcome((30, 4), ((0.2, 0.4), (-1.5, 0.4), (0, 0.4)), ((9, 2), (17, 2)), 1))


def ramp(since: float, width: float) -> float:
    """max(since, 0), with its corner rounded over `width`."""
    return (since + width / 2) ** 2 / (2 * width) if abs(since) < width / 2 else max(since, 0)


def trajectory(rng: random.Random, outcome: Outcome, times: list[float], common: float, width: float) -> list[float]:
    """One subject's values. `common` is the deviate that all of their change points share."""
    level = rng.gauss(*outcome.level)
    slopes = [rng.gauss(*slope) for slope in outcome.slopes]
    changes = [rng.gauss(mean + sd * math.sqrt(CHANGE_CORRELATION) * common, sd * math.sqrt(1 - CHANGE_CORRELATION))
               for mean, sd in outcome.changes]
    return [rng.gauss(level + slopes[0] * (t - changes[0]), outcome.noise)
            + sum((after - before) * ramp(t - at, width) for before, after, at in zip(slopes, slopes[1:], changes))
            for t in times]


def simulate(outcomes: tuple[Outcome, ...], subjects: int, seed: int, width: float = 0) -> Iterator[Row]:
    """Rows of id, t, y1, y2..."""
    rng = random.Random(seed)
    for subject in range(1, subjects + 1):
        entry, common = 20 * rng.betavariate(0.83, 1.93), rng.gauss(0, 1)
        times = [round(entry + 3 * visit, 2) for visit in range(VISITS)]
        values = [trajectory(rng, outcome, times, common, width) for outcome in outcomes]
        for t, *ys in zip(times, *values):
            yield {"id": subject, "t": t, **{f"y{k}": round(y, 3) for k, y in enumerate(ys, 1)}}


def write_smooth_cohort(path: Path, subjects: int, seed: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "t", "y1", "y2"])
        writer.writeheader()
        writer.writerows(simulate(ONE_CHANGE[:2], subjects, seed, width=3))
