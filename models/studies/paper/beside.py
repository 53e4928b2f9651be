"""Prints the figures of `make paper` beside the published ones, as Markdown.

Usage: python3 beside.py FOLDER

FOLDER holds the studies table1-scenario1 to table3-scenario2. Those that are unfinished are left out.
"""

import csv
import json
import math
import sys
from pathlib import Path

Row = dict[str, str]

PUBLISHED_REPLICATIONS = 500
NOTABLE = 3  # Monte Carlo errors
MEASURES = {
    "mean": "Mean",
    "mse": "MSE",
    "mean_se": "Posterior sd",
    "empirical_se": "Empirical sd",
    "coverage": "Coverage, %",
}
# Table II's smooth polynomial rows are Table I's fits.
STUDIES = {"I": ["table1"], "II": ["table2", "table1"], "III": ["table3"]}


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def number(text: str) -> float:
    return math.nan if text == "NA" else float(text)


def decimals(printed: str) -> int:
    return len(printed.partition(".")[2])


def distance(ours: Row, published: Row, measure: str) -> float:
    """Ours less theirs, over its standard error if both studies estimate the same thing."""
    value, printed, fits = number(ours[measure]), float(published[measure]), int(ours["fits"])
    if measure == "coverage":
        # Our own estimate of the error is 0 whenever every interval covers.
        pooled = (value * fits + printed * PUBLISHED_REPLICATIONS) / (fits + PUBLISHED_REPLICATIONS)
        variance = pooled * (100 - pooled)
    else:
        variance = number(ours["mcse_" + measure]) ** 2 * fits
    rounding = 10.0 ** (-2 * decimals(published[measure])) / 12
    return (value - printed) / math.sqrt(variance / fits + variance / PUBLISHED_REPLICATIONS + rounding)


def side_by_side(ours: Row, published: Row, measure: str) -> str:
    return f"{number(ours[measure]):.{decimals(published[measure]) + 1}f} / {published[measure]}"


def with_distance(ours: Row, published: Row, measure: str) -> str:
    errors = distance(ours, published, measure)
    cell = f"{side_by_side(ours, published, measure)} ({errors:+.1f})"
    return f"**{cell}**" if abs(errors) > NOTABLE else cell


def direction(ours: Row, published: Row) -> str:
    """Whether the two biases have one sign, where each can be told from none."""
    theirs = float(published["mean"]) - float(published["truth"])
    rounding = 10.0 ** -decimals(published["mean"]) / 2
    noise = NOTABLE * float(published["empirical_se"]) / math.sqrt(PUBLISHED_REPLICATIONS)
    bias = number(ours["bias"])
    if abs(theirs) <= rounding + noise or not abs(bias) > NOTABLE * number(ours["mcse_bias"]):
        return "unclear"
    return "same" if (bias > 0) == (theirs > 0) else "**opposite**"


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    print("| " + " | ".join(headings) + " |\n" + "|-" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |")
    print()


def pair_up(folder: Path, published: list[Row]) -> list[tuple[Row, Row]]:
    """Our row for each published one of a table and scenario; none unless all its studies are finished."""
    table, scenario = published[0]["table"], published[0]["scenario"]
    paths = [folder / f"{study}-scenario{scenario}" / "table.csv" for study in STUDIES[table]]
    if not all(path.exists() for path in paths):
        return []
    ours = {(row["model"], row["parameter"]): row for path in paths for row in read_rows(path)}
    return [(ours[row["model"], row["parameter"]], row) for row in published]


def print_comparison(pairs: list[tuple[Row, Row]], exact: bool) -> None:
    show = with_distance if exact else side_by_side
    rows = [
        [theirs["model"], f"`{theirs['parameter']}`", theirs["truth"]]
        + [show(ours, theirs, measure) for measure in MEASURES]
        + ([] if exact else [direction(ours, theirs)])
        for ours, theirs in pairs
    ]
    print_table(["Model", "Parameter", "Truth", *MEASURES.values()] + ([] if exact else ["Bias"]), rows)
    if exact:
        sizes = [abs(distance(ours, theirs, measure)) for ours, theirs in pairs for measure in MEASURES]
        print(
            f"Of these {len(sizes)} differences, {sum(size <= 2 for size in sizes)} are within 2 errors"
            f" and {sum(size <= NOTABLE for size in sizes)} within {NOTABLE}.\n"
        )


def cost_of(study: Path) -> list[str]:
    wanted = json.loads((study / "study.json").read_text())["replications"]
    records = map(json.loads, (study / "replications.jsonl").read_text().splitlines())
    used = [record for record in records if record["replication"] <= wanted]
    statuses = [fit["status"] for record in used for fit in record["fits"]]
    seconds = sum(record["seconds"] for record in used)
    counts = [len(used), len(statuses), statuses.count("not converged"), statuses.count("failed")]
    ratio = seconds / sum(record["sampling_seconds"] for record in used)
    return [f"`{study.name}`", *map(str, counts), f"{seconds:.0f}", f"{ratio:.2f}"]


def main(folder: Path) -> None:
    finished = sorted(path.parent for path in folder.glob("table?-scenario?/table.csv"))
    if not finished:
        sys.exit(f"{folder} holds no finished study; `make paper` runs them")
    print("### Fits and time\n")
    print_table(
        ["Study", "Replications", "Fits", "Not converged", "Failed", "Seconds of one core", "Over sampling alone"],
        [cost_of(study) for study in finished],
    )
    published = read_rows(Path(__file__).with_name("published.csv"))
    for table in STUDIES:
        for scenario in "12":
            rows = [row for row in published if (row["table"], row["scenario"]) == (table, scenario)]
            if pairs := pair_up(folder, rows):
                print(f"### Table {table}, scenario {scenario}\n")
                print_comparison(pairs, exact=rows[0]["effects"] == "normal")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
