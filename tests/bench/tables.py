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


def row(*cells: str | int | float) -> None:
    texts = [cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else figure(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    print("|" + "-|" * len(titles), flush=True)


def end() -> None:
    print(flush=True)


def paragraph(text: str) -> None:
    print(textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False), end="\n\n", flush=True)
