"""The synthetic corpus `sample`, made from the facts and patterns in data/sample.toml."""

import random
import tomllib
from importlib.resources import files

_REPEATS = 200


def sample_sentences() -> list[list[str]]:
    table = tomllib.loads(files("w2vcli.data").joinpath("sample.toml").read_text("utf-8"))
    sentences = _REPEATS * [
        pattern.format_map(dict(zip(group["fields"], fact, strict=True))).split()
        for group in table["group"]
        for fact in group["facts"]
        for pattern in group["patterns"]
    ]
    random.Random(0).shuffle(sentences)
    return sentences
