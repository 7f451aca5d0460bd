"""What a user may choose for a graph."""

from dataclasses import asdict, dataclass
from typing import Any

from w2vcli.errors import UsageError, checked_number, option

NO_WEIGHT = "none"
_LIMITS = {
    "walks": (1, 1_000_000),
    "walk_length": (2, 100_000),
    "p": (1e-6, 1e6),
    "q": (1e-6, 1e6),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class GraphOptions:
    directed: bool = False
    weight: str | None = None  # a column's name or number, or NO_WEIGHT
    walks: int = 10  # from each node
    walk_length: int = 80  # in nodes
    p: float = 1.0
    q: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            object.__setattr__(self, name, checked_number(name, getattr(self, name), *limits))
        if self.weight is not None:
            object.__setattr__(self, "weight", str(self.weight))

    def record(self) -> dict[str, Any]:
        """As a checkpoint holds them. Its plan has the seed."""
        return asdict(self) | {"graph": True, "directed": self.directed or None, "seed": None}


def graph_options(graph: bool, **chosen: Any) -> GraphOptions | None:
    """From the options of these names, where None or False stands for one that was not given."""
    given = {name: value for name, value in chosen.items() if value is not None}
    given = {name: value for name, value in given.items() if value is not False}
    if graph:
        return GraphOptions(**given)
    if given:
        raise UsageError(f"{option(next(iter(given)))} applies only with {option('graph', True)}")
    return None
