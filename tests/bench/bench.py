"""What every part of the benchmark is given."""
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Skipped(Exception):
    """Something that a measurement needs is absent."""


class Failed(Exception):
    """A program failed, or gave a wrong answer."""


@dataclass
class Bench:
    bcpc: Path
    reference: Path
    scratch: Path
    only: list[str]
    seed: int
    effort: float
    jags_seconds: float
    jags_cache: Path | None
    own_ess: bool
    faults: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return not self.only or any(word in name for word in self.only)

    def select(self, names: list[str]) -> list[str]:
        if wanted := [name for name in names if self.wants(name)]:
            return wanted
        raise Skipped(f"--only matches none of {', '.join(names)}")

    def length(self, iterations: int) -> int:
        return max(20, round(iterations * self.effort))

    def material(self, name: str) -> Path:
        path = self.reference / name
        if not path.exists():
            raise Skipped(f"the reference material has no {name} (see --reference)")
        return path

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Lets the other rows go on when one fails."""
        try:
            yield
        except Failed as reason:
            self.faults.append(f"{name}: {reason}")
