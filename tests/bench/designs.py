"""Cohorts with known true values, for each shipped model, in designs that differ widely. Time is in years."""
import math
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cohorts import Normal, ramp


@dataclass(frozen=True)
class Design:
    subjects: int
    entry: tuple[float, float]
    visits: int
    interval: float
    change: Normal
    slopes: tuple[Normal, Normal]
    level: Normal
    noise: float  # sd
    cor_level: tuple[float, float]  # as the models' cor.level
    counts: tuple[int, int, float, float]  # for a series: its periods, those before the change, and the two rates


DESIGNS = {
    "long, gentle": Design(60, (0, 2), 12, 2, (13, 3), ((0.1, 0.15), (-0.8, 0.2)), (28, 3), 1, (0.5, 0.2), (112, 40, 3, 1)),
    "wide entry": Design(150, (50, 85), 6, 2, (73, 2.5), ((-0.2, 0.1), (-1.5, 0.3)), (25, 3), 1, (0, 0), (30, 10, 500, 400)),
    "late, steep": Design(200, (40, 82), 5, 1, (79, 1.5), ((-0.02, 0.05), (-4, 0.6)), (29, 1.5), 0.5, (-0.3, -0.3),
                          (60, 55, 0.1, 5)),
}


@dataclass
class Cohort:
    rows: list[dict[str, object]] = field(default_factory=list)
    truths: dict[str, float] = field(default_factory=dict)
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subject:
    level: float
    before: float
    after: float
    change: float

    def at(self, t: float, width: float = 0) -> float:
        since = t - self.change
        return self.level + self.before * since + (self.after - self.before) * ramp(since, width)


def correlated(rng: random.Random, deviate: float, correlation: float) -> float:
    return rng.gauss(correlation * deviate, math.sqrt(1 - correlation ** 2))


def draw_subject(rng: random.Random, design: Design, change_deviate: float | None = None) -> Subject:
    before, after, change = (rng.gauss(0, 1) for _ in range(3))
    change = change if change_deviate is None else change_deviate
    with_slope, with_change = design.cor_level
    level = with_slope * before + math.sqrt(1 - with_slope ** 2) * correlated(rng, change, with_change)
    laws = (design.level, *design.slopes, design.change)
    return Subject(*(mean + sd * deviate for (mean, sd), deviate in zip(laws, (level, before, after, change))))


def draw_times(rng: random.Random, design: Design) -> list[float]:
    entry = rng.uniform(*design.entry)
    return [entry + design.interval * visit for visit in range(design.visits)]


def visits(rng: random.Random, design: Design, number: int, curve: Callable[[float], float], **columns: object) -> list[dict]:
    return [{"id": number, "t": t, "y": rng.gauss(curve(t), design.noise), **columns} for t in draw_times(rng, design)]


def normal_truths(**laws: Normal) -> dict[str, float]:
    return {name: value for node, (mean, sd) in laws.items() for name, value in ((node, mean), (f"var.{node}", sd ** 2))}


def stick_truths(design: Design) -> dict[str, float]:
    slopes = {f"slope[{j}]": law for j, law in enumerate(design.slopes, 1)}
    return {**normal_truths(level=design.level, change=design.change, **slopes),
            "var.noise": design.noise ** 2, "cor.level[1]": design.cor_level[0], "cor.level[2]": design.cor_level[1]}


def random_change(rng: random.Random, design: Design, width: float = 0) -> Cohort:
    cohort = Cohort(truths=stick_truths(design))
    for number in range(design.subjects):
        subject = draw_subject(rng, design)
        cohort.rows += visits(rng, design, number, lambda t: subject.at(t, width))
    return cohort


def estimated_width(rng: random.Random, design: Design) -> Cohort:
    width = 2.5 * design.interval
    cohort = random_change(rng, design, width)
    cohort.truths["width"] = width
    return cohort


def score_ceiling(rng: random.Random, design: Design) -> Cohort:
    cohort, top = random_change(rng, design), design.level[0] + design.level[1]
    return replace(cohort, rows=[{**row, "y": min(row["y"], top)} for row in cohort.rows])


def change_covariates(rng: random.Random, design: Design) -> Cohort:
    """The first covariate raises the curve and steepens the decline. Only the second delays the change."""
    higher, steeper, later = design.level[1], -design.slopes[1][1], design.change[1]
    cohort = Cohort(options=("--set", "x = cbind(x1, x2)"),
                    truths={**stick_truths(design), "effect[1]": 0, "effect[2]": later, "effect.level[1]": higher,
                            "effect.level[2]": 0, "effect.slope[1,2]": steeper, "effect.slope[2,2]": 0})
    for number in range(design.subjects):
        x1, x2, subject = number % 2 - 0.5, number // 2 % 2 - 0.5, draw_subject(rng, design)
        subject = Subject(subject.level + higher * x1, subject.before, subject.after + steeper * x1, subject.change + later * x2)
        cohort.rows += visits(rng, design, number, subject.at, x1=x1, x2=x2)
    return cohort


def informative_dropout(rng: random.Random, design: Design) -> Cohort:
    """The odds of leaving rise as a subject nears and passes their change point."""
    with_change = -0.7 / design.change[1]
    with_time = -with_change / 4
    cohort = Cohort(truths={**stick_truths(design), "leave.change": with_change, "leave.time": with_time})
    for number in range(design.subjects):
        subject = draw_subject(rng, design)
        for visit, row in enumerate(visits(rng, design, number, subject.at), 1):
            odds = math.exp(-2.7 + with_time * (row["t"] - design.change[0]) + with_change * (subject.change - design.change[0]))
            left = int(rng.random() < odds / (1 + odds))
            cohort.rows.append({**row, "left": "NA" if visit == design.visits else left})
            if left:
                break
    return cohort


def two_changes(rng: random.Random, design: Design) -> Cohort:
    """The decline stops after some three visits."""
    log_gap, last = (math.log(3 * design.interval), 0.2), (0, design.slopes[1][1])
    cohort = Cohort(truths={**stick_truths(design), **normal_truths(**{"log.gap": log_gap, "slope[3]": last})})
    for number in range(design.subjects):
        subject, slope = draw_subject(rng, design), rng.gauss(*last)
        second = subject.change + rng.lognormvariate(*log_gap)
        cohort.rows += visits(rng, design, number, lambda t: subject.at(min(t, second)) + slope * max(t - second, 0))
    return cohort


def may_never_change(rng: random.Random, design: Design) -> Cohort:
    share, start = 0.6, design.entry[0]
    cohort = Cohort(truths={**normal_truths(change=design.change, slope=design.slopes[0], turn=design.slopes[1]),
                            "share": share, "var.noise": design.noise ** 2})
    for number in range(design.subjects):
        subject = draw_subject(rng, replace(design, cor_level=(design.cor_level[0], 0)))
        turn = subject.after * (rng.random() < share)
        cohort.rows += visits(rng, design, number,
                              lambda t: subject.level + subject.before * (t - start) + turn * max(t - subject.change, 0))
    return cohort


def hall_reduced(rng: random.Random, design: Design, lead_sd: float = 0) -> Cohort:
    """The diagnosis comes at the last visit, and the decline begins some three visits earlier."""
    lead, age_mean = 2.7 * design.interval, statistics.fmean(design.entry) + design.interval * (design.visits - 1) / 2
    bends = (0, design.slopes[0][1] / 20), (design.slopes[1][0] / lead / 4, design.slopes[1][1] / lead / 2)
    cohort = Cohort(truths={"lead": lead, "coef[2]": design.slopes[0][0], "coef[3]": bends[0][0], "var.noise": design.noise ** 2,
                            **normal_truths(**{"coef[4]": design.slopes[1], "coef[5]": bends[1]})})
    for number in range(design.subjects):
        subject = draw_subject(rng, replace(design, cor_level=(design.cor_level[0], 0)))
        aging, declining = (rng.gauss(*bend) for bend in bends)
        ages, own_lead = draw_times(rng, design), rng.gauss(lead, lead_sd)
        diagnosis = ages[-1] + rng.uniform(0, design.interval)
        for age in ages:
            older, since = age - age_mean, max(age - diagnosis + own_lead, 0)
            mean = subject.level + subject.before * older + aging * older ** 2 + subject.after * since + declining * since ** 2
            cohort.rows.append({"id": number, "age": age, "diagnosis": diagnosis, "y": rng.gauss(mean, design.noise)})
    return cohort


def hall_full(rng: random.Random, design: Design) -> Cohort:
    cohort = hall_reduced(rng, design, design.interval / 2)
    cohort.truths["var.lead"] = (design.interval / 2) ** 2
    return cohort


def coal_mining(rng: random.Random, design: Design) -> Cohort:
    periods, before, *rates = design.counts

    def count(rate: float) -> int:
        events, elapsed = 0, rng.expovariate(rate)
        while elapsed < 1:
            events, elapsed = events + 1, elapsed + rng.expovariate(rate)
        return events

    return Cohort([{"year": year, "disasters": count(rates[year > before])} for year in range(1, periods + 1)],
                  {"change": before + rng.random(), "rate[1]": rates[0], "rate[2]": rates[1]})


Curve = Callable[[Subject, float], float]


def several_outcomes(rng: random.Random, design: Design, outcomes: int, curve: Curve = Subject.at) -> Cohort:
    """Each outcome changes one visit before the one before it."""
    correlation = 0.6
    designs = [replace(design, change=(design.change[0] - k * design.interval, design.change[1])) for k in range(outcomes)]
    cohort = Cohort(truths={"cor.change": correlation, "lag": design.interval})
    for k, own in enumerate(designs, 1):
        cohort.truths |= normal_truths(**{f"change[{k}]": own.change, f"slope[{k},1]": own.slopes[0],
                                          f"slope[{k},2]": own.slopes[1]})
    for number in range(design.subjects):
        common = rng.gauss(0, 1)
        subjects = [draw_subject(rng, own, correlated(rng, common, math.sqrt(correlation))) for own in designs]
        cohort.rows += [{"id": number, "t": t,
                         **{f"y{k}": rng.gauss(curve(subject, t), design.noise) for k, subject in enumerate(subjects, 1)}}
                        for t in draw_times(rng, design)]
    return cohort


def many_outcomes(rng: random.Random, design: Design) -> Cohort:
    cohort = several_outcomes(rng, design, 3)
    for node in "cor.change", "lag":
        cohort.truths[f"{node}[1,2]"] = cohort.truths[f"{node}[2,3]"] = cohort.truths.pop(node)
    return replace(cohort, options=("--set", "y = cbind(y1, y2, y3)"))


def full_covariance(rng: random.Random, design: Design) -> Cohort:
    return several_outcomes(rng, design, 2)


def broken_stick(rng: random.Random, design: Design, curve: Curve = Subject.at) -> Cohort:
    return several_outcomes(rng, replace(design, cor_level=(0, 0)), 2, curve)


def bacon_watts(rng: random.Random, design: Design) -> Cohort:
    """Its slopes are the mean and half the difference of the two lines', which are drawn as the broken stick's."""
    phi = design.interval

    def curve(subject: Subject, t: float) -> float:
        since = t - subject.change
        turn = (subject.after - subject.before) * math.tanh(since / phi)
        return subject.level + (subject.after + subject.before + turn) * since / 2

    cohort = broken_stick(rng, design, curve)
    (before, before_sd), (after, after_sd) = design.slopes
    sd = math.hypot(before_sd, after_sd) / 2
    for k in 1, 2:
        cohort.truths |= {f"phi[{k}]": phi, **normal_truths(**{f"slope[{k},1]": ((after + before) / 2, sd),
                                                               f"slope[{k},2]": ((after - before) / 2, sd)})}
    return cohort


def smooth_polynomial(rng: random.Random, design: Design) -> Cohort:
    def curve(subject: Subject, t: float) -> float:
        return subject.at(t, design.interval) + subject.before * (subject.change - design.entry[0])

    return replace(broken_stick(rng, design, curve), options=("--prior", f"width <- {design.interval}"))


MODELS: dict[str, Callable[[random.Random, Design], Cohort]] = {draw.__name__: draw for draw in (
    random_change, change_covariates, estimated_width, score_ceiling, two_changes, informative_dropout, may_never_change,
    hall_reduced, hall_full, coal_mining, many_outcomes, full_covariance, broken_stick, bacon_watts, smooth_polynomial)}
