"""A made-up corpus with known analogies, and word counts that fall off as in real text.

Each word has a place in a grid, and a line favours the words of one row and those of one column.
"""

from pathlib import Path

import numpy as np

LINE_TOKENS = 40
TOKENS_A_WORD = 300  # about as in Wikipedia
QUESTIONS = 10_000


def write_grid_corpus(tokens: int, corpus: Path, questions: Path) -> None:
    rng = np.random.default_rng(0)
    side = int((tokens / TOKENS_A_WORD) ** 0.5)
    grid = np.arange(side * side).reshape(side, side)
    weights = 1 / (rng.permutation(grid.size) + 10)
    # Random letters, so that a word's spelling says nothing of its place.
    names = np.array(
        ["".join(word) for word in rng.choice(list("abcdefghijklmnop"), (grid.size, 10))]
    )

    with corpus.open("w") as file:
        for row, column in rng.integers(side, size=(tokens // LINE_TOKENS, 2)):
            words = np.concatenate([grid[row], grid[:, column]])
            ends = np.cumsum(weights[words])
            line = words[np.searchsorted(ends, rng.random(LINE_TOKENS) * ends[-1])]
            print(" ".join(names[line].tolist()), file=file)

    with questions.open("w") as file:
        print(": grid", file=file)
        for _ in range(QUESTIONS):
            rows, columns = (rng.choice(side, 2, replace=False) for _ in range(2))
            print(*names[grid[np.ix_(rows, columns)]].ravel(), file=file)
