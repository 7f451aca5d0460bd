"""All that decides a run's vectors, besides its corpus. planning.py decides it."""

from dataclasses import dataclass
from typing import Any

from w2vcli.training.choices import DECLARATIONS
from w2vcli.training.recipe import Recipe


@dataclass(frozen=True)
class Settings:
    """The part of a plan that is known before the text is read. `Choices` explains each option."""

    model: str
    max_vocab: int | None
    positions: bool
    subwords: bool
    min_n: int
    max_n: int
    dim: int
    window: int
    negative: int
    ns_exponent: float
    hs: bool
    x_max: float
    seed: int
    repeatable: bool

    is_for_events: bool  # the words are the items of an event log
    is_graph: bool  # they are the nodes of a graph
    is_update: bool
    recipe: Recipe
    given: dict[str, Any]  # what the user chose, and what a parent passed on

    @property
    def has_positions(self) -> bool:
        """Hierarchical softmax has no target row for a word, and measures no better with them."""
        return self.model == "cbow" and self.positions and not self.hs


@dataclass(frozen=True)
class Plan(Settings):
    """The settings, and the options whose defaults the corpus decides. A checkpoint holds it."""

    min_count: int
    buckets: int
    sample: float
    epochs: int
    alpha: float
    table_type: str  # float32 or float16

    def facts(self) -> dict[str, Any]:
        """What a finished model remembers of it."""
        options = {name: getattr(self, name) for name in ("model", *DECLARATIONS)}
        return options | {"given": sorted(self.given)} | ({"graph": True} if self.is_graph else {})
