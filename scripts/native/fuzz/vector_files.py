"""Fuzzers of stored numbers: their codecs, the vector formats and checkpoints."""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import w2vcli
from native.fuzz import Fuzzer
from w2vcli.cli.classic._decimals import format_rows
from w2vcli.errors import W2VError
from w2vcli.training.checkpoint import describe_checkpoint
from w2vcli.vectors.conversion import convert
from w2vcli.vectors.formats._codecs import format_lines, parse_lines
from w2vcli.vectors.loading import read_vector_file

SENTENCES = [["cat", "dog"] * 5, ["thé", "café"] * 5] * 20
TABLES = [
    b"cat 1 2.5\ndog -1e-3 4\n",
    b'word,a,b\r\n"c,at",1,2.5\r\ndog,3,4\r\n',
    b'"";"V1";"V2"\n"cat";1,5;2\n"dog";3;4,25\n',
    b"a\tb\tword\n1\t2.5\tcat\n3\t4\tdog\n",
]


def numbers(data: bytes) -> None:
    for dim in (1, 2, 3):
        parse_lines(data, dim)
    for field in data.split():
        _, parsed, _, _ = parse_lines(b"word " + field + b" " * 20 + b"1", 2)
        if len(parsed) and b"(" not in field:  # Python reads no "nan(ind)"
            with np.errstate(over="ignore"):  # Python rounds twice, and so may be one float away
                np.testing.assert_allclose(parsed[0, 0], np.float32(float(field)), 2e-7, 2e-45)

    if floats := len(data) // 4:
        row = np.frombuffer(data, np.float32, floats).reshape(1, -1)
        _, parsed, _, _ = parse_lines(bytes(format_lines(b"word\n", row, ord(" "))), floats)
        np.testing.assert_array_equal(parsed, row)
        printed = bytes(format_rows(b"word\n", row)).replace(b"-nan", b"nan")
        assert printed.split()[1:] == [b"%f" % number for number in row[0].tolist()]


def read_as_stream(data: bytes) -> w2vcli.Vectors:
    """A stream goes to the heap, where ASan sees an overrun."""
    Path("vectors").write_bytes(data)
    with open("vectors") as stream, mock.patch.object(sys, "stdin", stream):
        return read_vector_file("-").vectors


def vector_file(data: bytes) -> None:
    Path("vectors").write_bytes(data)
    with suppress(W2VError):  # a mapped file, of which every row is read
        convert("vectors", os.devnull, target_format="safetensors", repair=True)
    vectors = read_as_stream(data)
    vectors.neighbours(vectors.index[0])
    vectors.neighbours("unseen")


def item_model(data: bytes) -> None:
    vectors = read_as_stream(data)
    items = vectors.words
    vectors.recommend_each([items, items[:1], items[::-1]], top=3)
    vectors.recommend(items[0], among=items[1:3], include_inputs=True)


def checkpoint(data: bytes) -> None:
    Path("checkpoint").write_bytes(data)
    describe_checkpoint("checkpoint")
    w2vcli.train(SENTENCES, init_from="checkpoint", epochs=1, threads=1)


def saved_models(format: str, *settings: dict[str, object]) -> list[bytes]:
    files = []
    for chosen in settings or [{}]:
        Path("checkpoint").unlink(missing_ok=True)
        vectors = w2vcli.train(SENTENCES, dim=3, checkpoint="checkpoint", threads=1, **chosen)
        if format != "checkpoint":
            vectors.save(format, format)
        files.append(Path(format).read_bytes())
    return files


def saved_item_model() -> list[bytes]:
    events = (f"{user},{item}\n" for user, items in enumerate(SENTENCES) for item in items)
    Path("events.csv").write_text("user,item\n" + "".join(events), "utf-8")
    w2vcli.train("events.csv", session="user", item="item", dim=3).save("items.safetensors")
    return [Path("items.safetensors").read_bytes()]


SUBWORDS = {"subwords": True, "buckets": 5}
MODELS = {}, {"model": "sg"}, {"model": "glove"}, SUBWORDS
FUZZERS = {
    "numbers": Fuzzer(numbers, lambda: [b"word 0.12345678 -1e-40 inf\nother 16777217 .5 nan(1)\n"]),
    "text": Fuzzer(vector_file, partial(saved_models, "text")),
    "binary": Fuzzer(vector_file, partial(saved_models, "binary")),
    "tables": Fuzzer(vector_file, lambda: TABLES),
    "fasttext": Fuzzer(vector_file, partial(saved_models, "fasttext", SUBWORDS)),
    "safetensors": Fuzzer(vector_file, partial(saved_models, "safetensors", *MODELS)),
    "items": Fuzzer(item_model, saved_item_model),
    "checkpoints": Fuzzer(checkpoint, partial(saved_models, "checkpoint", *MODELS)),
}
