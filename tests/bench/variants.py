"""The bivariate broken-stick model, written in several ways, and its neighbours."""
import random
from dataclasses import dataclass

from cohorts import ONE_CHANGE, TWO_CHANGES, VISITS, Outcome, simulate

SUBJECTS = 238

LONG = """
  for (r in 1:length(t)) {
    for (k in 1:K) {
      d[r, k] <- t[r] - c[id[r], k]
      %s
    }
    y1[r] ~ dnorm(mu[r, 1], prec.noise[1])
    y2[r] ~ dnorm(mu[r, 2], prec.noise[2])
  }"""
STICK = LONG % "mu[r, k] <- a[id[r], k] + b[id[r], k, 1] * min(d[r, k], 0) + b[id[r], k, 2] * max(d[r, k], 0)"
STEP = LONG % "mu[r, k] <- a[id[r], k] + (b[id[r], k, 1] + (b[id[r], k, 2] - b[id[r], k, 1]) * step(d[r, k])) * d[r, k]"
IFELSE = LONG % """mu[r, k] <- ifelse(d[r, k] < 0, a[id[r], k] + b[id[r], k, 1] * d[r, k],
                                      a[id[r], k] + b[id[r], k, 2] * d[r, k])"""
INPROD = LONG % """X[r, k, 1] <- min(d[r, k], 0)
      X[r, k, 2] <- max(d[r, k], 0)
      mu[r, k] <- a[id[r], k] + inprod(b[id[r], k, 1:2], X[r, k, 1:2])"""
TWO_BENDS = LONG % """late[r, k] <- max(t[r] - c[id[r], K + k], 0)
      mu[r, k] <- a[id[r], k] + b[id[r], k, 1] * min(d[r, k], 0) + b[id[r], k, 2] * (max(d[r, k], 0) - late[r, k]) +
                  b[id[r], k, 3] * late[r, k]"""
THIRD_OUTCOME = """
  for (r in 1:length(t)) { y3[r] ~ dnorm(mu[r, 3], prec.noise[3]) }"""
WIDE = """
  for (i in 1:n) {
    for (j in 1:visits) {
      for (k in 1:K) {
        mu[i, j, k] <- a[i, k] + b[i, k, 1] * min(t[i, j] - c[i, k], 0) + b[i, k, 2] * max(t[i, j] - c[i, k], 0)
      }
      y1[i, j] ~ dnorm(mu[i, j, 1], prec.noise[1])
      y2[i, j] ~ dnorm(mu[i, j, 2], prec.noise[2])
    }
  }"""
# A subject's vector holds the level and slopes of each outcome, then the change points.
FROM_VECTOR = LONG.replace("c[id[r], k]", "u[id[r], 6 + k]") % """mu[r, k] <- u[id[r], 3 * k - 2] +
          u[id[r], 3 * k - 1] * min(d[r, k], 0) + u[id[r], 3 * k] * max(d[r, k], 0)"""

EFFECTS = """
  for (i in 1:n) {
    c[i, 1:C] ~ dmnorm(%(change)s, prec.change)
    for (k in 1:K) {
      a[i, k] ~ dnorm(%(level)s, prec.level[k])
      b[i, k, 1:S] ~ dmnorm(%(slope)s, prec.slope[k, 1:S, 1:S])
    }
  }"""
MEANS = {"change": "change[1:C]", "level": "level[k]", "slope": "slope[k, 1:S]"}
SLICES = """
  for (i in 1:n) {
    u[i, 7:8] ~ dmnorm(change, prec.change)
    for (k in 1:K) {
      u[i, 3 * k - 2] ~ dnorm(level[k], prec.level[k])
      u[i, (3 * k - 1):(3 * k)] ~ dmnorm(slope[k, 1:2], prec.slope[k, 1:2, 1:2])
    }
  }"""
JOINT = """
  for (i in 1:n) { u[i, 1:8] ~ dmnorm(centre[1:8], prec[1:8, 1:8]) }
  for (k in 1:K) {
    centre[3 * k - 2] <- level[k]
    for (j in 1:2) { centre[3 * k - 2 + j] <- slope[k, j] }
    centre[6 + k] <- change[k]
  }"""
BLOCK_DIAGONAL = """
  for (k in 1:K) {
    prec[3 * k - 2, 3 * k - 2] <- prec.level[k]
    prec[(3 * k - 1):(3 * k), (3 * k - 1):(3 * k)] <- prec.slope[k, 1:2, 1:2]
  }
  prec[7:8, 7:8] <- prec.change
  for (e in 1:length(zero.row)) { prec[zero.row[e], zero.column[e]] <- 0 }"""

COMMON_PRIORS = """
  for (j in 1:C) { change[j] ~ dnorm(change.guess[j], sd = change.sd) }
  for (k in 1:K) {
    level[k] ~ dnorm(level.guess[k], 0.01)
    for (j in 1:S) { slope[k, j] ~ dnorm(0, 0.01) }
    prec.noise[k] ~ dgamma(0.001, 0.001)
    var.noise[k] <- 1 / prec.noise[k]
  }"""
BLOCK_PRIORS = """
  prec.change[1:C, 1:C] ~ dwish(10 * unit[1:C, 1:C], C)
  cov.change <- inverse(prec.change)
  for (j in 1:C) { var.change[j] <- cov.change[j, j] }
  cor.change <- cov.change[1, 2] / sqrt(var.change[1] * var.change[2])
  for (k in 1:K) {
    prec.level[k] ~ dgamma(0.001, 0.001)
    var.level[k] <- 1 / prec.level[k]
    prec.slope[k, 1:S, 1:S] ~ dwish(0.1 * unit[1:S, 1:S], S)
    cov.slope[k, 1:S, 1:S] <- inverse(prec.slope[k, 1:S, 1:S])
    for (j in 1:S) { var.slope[k, j] <- cov.slope[k, j, j] }
    cor.slope[k] <- cov.slope[k, 1, 2] / sqrt(var.slope[k, 1] * var.slope[k, 2])
  }"""
FULL_PRIOR = """
  prec[1:8, 1:8] ~ dwish(full.scale, 8)
  cov <- inverse(prec)
  cor.change <- cov[7, 8] / sqrt(cov[7, 7] * cov[8, 8])
  for (k in 1:K) {
    var.level[k] <- cov[3 * k - 2, 3 * k - 2]
    for (j in 1:2) { var.slope[k, j] <- cov[3 * k - 2 + j, 3 * k - 2 + j] }
    cor.slope[k] <- cov[3 * k - 1, 3 * k] / sqrt(var.slope[k, 1] * var.slope[k, 2])
    var.change[k] <- cov[6 + k, 6 + k]
  }"""


def diagonal(values: list[float]) -> list[list[float]]:
    return [[value * (i == j) for j in range(len(values))] for i, value in enumerate(values)]


@dataclass(frozen=True)
class Variant:
    likelihood: str = STICK
    effects: str = EFFECTS % MEANS
    priors: str = BLOCK_PRIORS
    layout: str = "long"  # or wide, or shuffled
    outcomes: tuple[Outcome, ...] = ONE_CHANGE[:2]
    covariates: int = 0  # coefficients an outcome
    change_sd: float = 10  # of the mean change points' prior

    def text(self) -> str:
        return "model {" + self.likelihood + self.effects + COMMON_PRIORS + self.priors + "\n}\n"

    def monitor(self) -> str:
        names = "level,slope,change,var.level,var.slope,var.change,var.noise,cor.slope,cor.change"
        return names + ",effect" * (self.covariates > 0)

    def changes(self) -> list[float]:
        """The true means: each outcome's first change point, then each one's second."""
        return [mean for nth in zip(*(outcome.changes for outcome in self.outcomes)) for mean, _ in nth]

    def columns(self, seed: int) -> dict[str, object]:
        rows = list(simulate(self.outcomes, SUBJECTS, seed))
        if self.layout == "shuffled":
            random.Random(seed).shuffle(rows)
        if self.layout == "wide":
            subjects = [rows[first:first + VISITS] for first in range(0, len(rows), VISITS)]
            return {name: [[row[name] for row in subject] for subject in subjects] for name in rows[0]}
        return {name: [row[name] for row in rows] for name in rows[0]}

    def data(self, seed: int) -> dict[str, object]:
        rng = random.Random(-seed - 1)
        blocks = "abbcddee"
        zeros = [(i + 1, j + 1) for i in range(8) for j in range(8) if blocks[i] != blocks[j]]
        return {**self.columns(seed), "n": SUBJECTS, "visits": VISITS, "K": len(self.outcomes),
                "S": len(self.outcomes[0].slopes), "C": len(self.changes()),
                "x": [round(rng.gauss(0, 1), 3) for _ in range(SUBJECTS)],
                "level.guess": [outcome.level[0] for outcome in self.outcomes], "change.guess": self.changes(),
                "change.sd": self.change_sd, "unit": diagonal([1] * 4),
                "full.scale": diagonal([10, 0.1, 0.1] * 2 + [10, 10]),
                "zero.row": [i for i, _ in zeros], "zero.column": [j for _, j in zeros]}

    def operations(self) -> float:
        """Multiply-adds for one subject in one sweep, as ways.NEIGHBOUR_METHOD states them."""
        linear = len(self.outcomes[0].slopes) + 1
        groups = 1 if self.priors == FULL_PRIOR else len(self.outcomes)
        group = linear * len(self.outcomes) // groups
        sums = VISITS * (linear + 1) * (linear + 2) / 2
        return len(self.changes()) * (sums + group ** 3 / 3) + groups * group * (group + self.covariates) ** 2 / 2


def with_covariate(effect: str, term: str, coefficients: int) -> Variant:
    prior = f"\n  for (k in 1:K) {{ for (j in 1:{coefficients}) {{ effect[k, j] ~ dnorm(0, 0.01) }} }}"
    return Variant(effects=EFFECTS % {**MEANS, effect: f"{MEANS[effect]} + {term} * x[i]"} + prior,
                   covariates=coefficients)


BASE = Variant()
WAYS = {
    "wide": Variant(WIDE, layout="wide"),
    "step": Variant(STEP),
    "ifelse": Variant(IFELSE),
    "inprod": Variant(INPROD),
    "one-vector": Variant(FROM_VECTOR, SLICES),
    "one-dmnorm": Variant(FROM_VECTOR, JOINT + BLOCK_DIAGONAL),
    "shuffled": Variant(layout="shuffled"),
}
NEIGHBOURS = {
    "covariate-on-level": with_covariate("level", "effect[k, 1]", 1),
    "covariate-on-slopes": with_covariate("slope", "effect[k, 1:S]", 2),
    "covariate-on-change": with_covariate("change", "effect[1:C, 1]", 1),
    "three-outcomes": Variant(STICK + THIRD_OUTCOME, outcomes=ONE_CHANGE),
    # Swapping the two change points fits nearly as well, so the prior has to say which is which.
    "two-change-points": Variant(TWO_BENDS, outcomes=TWO_CHANGES, change_sd=1),
    "full-covariance": Variant(FROM_VECTOR, JOINT, FULL_PRIOR),
}
