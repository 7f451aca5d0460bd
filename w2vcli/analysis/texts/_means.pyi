from w2vcli.vectors.rows import Floats, Indices

def mean_rows(
    matrix: Floats, sizes: Indices, terms: Indices, ends: Indices
) -> tuple[Floats, Indices]:
    """Each text's mean of `matrix[terms]`, leaving out any -1, and how many words it has.

    Each row is the sum of as many words as `sizes` says.
    A text's terms stop at its place in `ends`, where those of the next start.
    """
