"""Benchmarks bcpc, and prints Markdown tables.

Examples:
  python3 tests/bench build/bcpc                        every part
  python3 tests/bench build/bcpc jags --only rats real  the rows whose names hold one of these words
  python3 tests/bench build/bcpc ways --effort 0.2      a fifth of the iterations

A part whose peer or reference material is absent is skipped. A missed target is only reported; the exit status is 1
if a program fails or a posterior is wrong.

Stan is found by CMDSTAN, which names CmdStan's folder; its makefile takes the compiler from CXX. NIMBLE is found in the
R of NIMBLE_RSCRIPT, by default the Rscript on the PATH.
"""
import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True

import against_jags
import intervals
import latency
import limit
import peers
import scale
import ways
import written
from bench import Bench, Failed, Skipped

PARTS: dict[str, tuple[str, Callable[[Bench], None]]] = {
    "limit": ("Against a hand-written sampler", limit.measure),
    "ways": ("Ways of writing a model", ways.measure),
    "jags": ("Against JAGS", against_jags.measure),
    "latency": ("A small model", latency.measure),
    "scale": ("Scale", scale.measure),
    "peers": ("Beside JAGS, Stan and NIMBLE", peers.measure),
    "intervals": ("The shipped models' coverage", intervals.measure),
    "written": ("The coverage of the models that new writes", written.measure),
}


def absolute(text: str) -> Path:
    return Path(os.path.abspath(text))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 tests/bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bcpc", type=absolute)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="keep the rows with these in their names")
    parser.add_argument("--reference", type=absolute, default="../shared", metavar="DIR",
                        help="the reference material: a folder with bench/ and conformance/ (../shared)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="multiplies run lengths, and the seeds of limit")
    parser.add_argument("--jags-seconds", type=float, default=6, metavar="S", help="JAGS's CPU budget for a case (6)")
    parser.add_argument("--jags-cache", type=absolute, metavar="FILE", help="keeps JAGS's results, and reuses them")
    parser.add_argument("--own-ess", action="store_true", help="trust bcpc's own ESS, which saves R's time")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if not os.access(options.bcpc, os.X_OK):
        parser.error(f"{options.bcpc} is not a program")
    if options.effort <= 0:
        parser.error("--effort must be positive")
    return options


def run_part(part: str, options: argparse.Namespace) -> bool:
    title, measure = PARTS[part]
    print(f"## {title}\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="bcpc-bench-") as scratch:
        bench = Bench(options.bcpc, options.reference, Path(scratch), options.only, options.seed, options.effort,
                      options.jags_seconds, options.jags_cache, options.own_ess)
        try:
            measure(bench)
        except Skipped as reason:
            print(f"Skipped: {reason}.\n")
        except Failed as reason:
            bench.faults.append(str(reason))
    for fault in bench.faults:
        print(f"**Fault:** {fault}\n", flush=True)
    return not bench.faults


def main() -> int:
    options = parse_options()
    return int(not all([run_part(part, options) for part in options.parts or PARTS]))


if __name__ == "__main__":
    sys.exit(main())
