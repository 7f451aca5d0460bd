from typing import Any

from w2vcli.training.recipe import Context
from w2vcli.training.word2vec._loop import Thread, Word2VecLoop

class CbowLoop(Word2VecLoop):
    def __init__(self, *shared: Any, context: Context, group: int, batch: int) -> None: ...
    def last_choices(
        self, thread: Thread
    ) -> tuple[list[int], list[int], range, int, list[int]]: ...
