import numpy as np
from numpy.typing import NDArray

def boost(
    candidates: NDArray[np.float32],
    queries: NDArray[np.float32],
    starts: NDArray[np.int64],
    sources: NDArray[np.int64],
    weights: NDArray[np.float32],
    partners: NDArray[np.int32],
    evidence: NDArray[np.float32],
    best_rows: NDArray[np.int64],
    best_scores: NDArray[np.float32],
) -> None:
    """Turns each query's best candidates by dot product into those by `product + ln(1 + e)`.

    Query q has the entries `starts[q]:starts[q + 1]` of `sources` and `weights`. Each adds its
    weight times `evidence[source]` to the e of the candidates `partners[source]`; -1 is none.
    The result is exact, since a candidate with no evidence cannot pass one that was ahead of it.
    """
