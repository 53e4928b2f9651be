"""Runs a program and measures it."""
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench import Failed, Skipped


@dataclass(frozen=True)
class Usage:
    cpu: float  # user and system seconds, of its threads and children too
    wall: float
    output: str

    def number(self, label: str) -> float:
        """The number that the program printed after a word."""
        words = self.output.split()
        return float(words[words.index(label) + 1])


def children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(*command: object, folder: Path | None = None, environment: dict[str, str] | None = None) -> Usage:
    words = [str(word) for word in command]
    cpu, wall = children_cpu(), time.perf_counter()
    done = subprocess.run(words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace")
    usage = Usage(children_cpu() - cpu, time.perf_counter() - wall, done.stdout)
    if done.returncode:
        said = (done.stderr or done.stdout).strip()[-600:]
        raise Failed(f"{Path(words[0]).name} ended with status {done.returncode}: {said}")
    return usage


def require_program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise Skipped(f"{name} is not installed")


def require_r(*packages: str, rscript: str = "Rscript") -> None:
    require_program(rscript)
    installed = run(rscript, "--default-packages=NULL", "-e", "cat(dir(.libPaths()))").output.split()
    for package in packages:
        if package not in installed:
            raise Skipped(f"R's {package} package is not installed")
