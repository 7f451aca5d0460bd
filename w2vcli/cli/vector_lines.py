"""Reads the lines that `embed` prints, a name and a vector each, as queries."""

import json
import math
from contextlib import suppress
from typing import TYPE_CHECKING

from w2vcli.errors import W2VError

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

_LARGEST_FLOAT32 = 3.4028234e38


def split_named_vector(lookup: "Lookup", line: str) -> list[str]:
    """The name and then each number, or nothing for a blank line."""
    if not line.strip():
        return []
    if "\t" in line:
        return line.rstrip().split("\t")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        record = json.loads(line)
        return [str(record["query"]), *map(str, record["vector"])]
    return line.split()


def parse_vector(lookup: "Lookup", fields: list[str]) -> list[float]:
    dim = lookup.vectors.dim
    try:
        vector = list(map(float, fields[1:]))
    except ValueError:
        raise W2VError(f"give a name, a tab and {dim:,} numbers, as `w2v embed` prints") from None
    if len(vector) != dim:
        raise W2VError(f"it has {len(vector):,} numbers after its name, and the vectors {dim:,}")
    if not math.hypot(*vector) <= _LARGEST_FLOAT32:
        raise W2VError("its vector holds NaN, infinity or too large a number")
    if not any(vector):
        raise W2VError("its vector is all zeros, as for a text with no known word")
    return vector
