"""Turns Stan's and NIMBLE's draws into the parameters that JAGS and bcpc report, so that all are judged alike."""
import csv
import math
from collections.abc import Callable, Iterator
from pathlib import Path

Draw = dict[str, float]
Covariance = tuple[float, float, float]  # the elements 11, 12 and 22
ONSET_TO_CHANGE = 1.5  # half the width of the bend


def read_draws(path: Path) -> Iterator[Draw]:
    with path.open(newline="") as file:
        for row in csv.DictReader(line for line in file if not line.startswith("#")):
            yield {name: float(text) for name, text in row.items()}


def rewrite(path: Path, convert: Callable[[Draw], Draw]) -> None:
    draws = [convert(draw) for draw in read_draws(path)]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(draws[0]))
        writer.writeheader()
        writer.writerows(draws)


def parameters(value: Callable[..., float], variance: Callable[..., float],
               covariance: Callable[..., Covariance]) -> Draw:
    """Each argument looks up a node by its name and indices."""
    def correlation(matrix: Covariance) -> float:
        return matrix[1] / math.sqrt(matrix[0] * matrix[2])

    change = covariance("change")
    draw = {"cor.change": correlation(change), "var.change[1]": change[0], "var.change[2]": change[2]}
    for k in (1, 2):
        slope = covariance("slope", k)
        draw |= {f"level[{k}]": value("level", k), f"change[{k}]": value("onset", k) + ONSET_TO_CHANGE,
                 f"slope[{k},1]": value("slope", k, 1), f"slope[{k},2]": value("slope", k, 2),
                 f"var.level[{k}]": variance("level", k), f"var.noise[{k}]": variance("noise", k),
                 f"var.slope[{k},1]": slope[0], f"var.slope[{k},2]": slope[2], f"cor.slope[{k}]": correlation(slope)}
    return draw


def from_stan(draw: Draw) -> Draw:
    def value(name: str, *indices: int) -> float:
        return draw[".".join([name, *map(str, indices)])]

    def covariance(name: str, *k: int) -> Covariance:
        return value(f"cov_{name}", *k, 1, 1), value(f"cov_{name}", *k, 1, 2), value(f"cov_{name}", *k, 2, 2)

    return parameters(value, lambda name, k: value(f"var_{name}", k), covariance)


def from_nimble(draw: Draw) -> Draw:
    def value(name: str, *indices: int) -> float:
        return draw[f"{name}{list(indices)}"]

    def covariance(name: str, *k: int) -> Covariance:
        a, b, d = (value(f"prec.{name}", *k, *element) for element in ((1, 1), (1, 2), (2, 2)))
        determinant = a * d - b * b
        return d / determinant, -b / determinant, a / determinant

    return parameters(value, lambda name, k: 1 / value(f"prec.{name}", k), covariance)
