"""Prints Markdown, a row at a time so that a long part shows its progress."""
import math
import textwrap


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    if not math.isfinite(value):
        return "NA"
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(value)))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def text_of(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,}" if isinstance(cell, int) else figure(cell)


def row(*cells: str | float) -> None:
    print("| " + " | ".join(map(text_of, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    print("|" + "-|" * len(titles), flush=True)


def end() -> None:
    print(flush=True)


def paragraph(text: str) -> None:
    print(textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False), end="\n\n", flush=True)
