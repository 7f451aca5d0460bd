import gzip
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from w2vcli.corpus.shares import share_sources
from w2vcli.corpus.sources import stored_size
from w2vcli.corpus.text import read_blocks
from w2vcli.corpus.tokens import TextOptions
from w2vcli.reporting import SILENT

TEXTS = st.lists(st.sampled_from(["a", "éb", " ", "\n", "\r\n", "\t"]), max_size=40).map("".join)


def lines(shares, encoding):
    blocks = (t for share in shares for b in read_blocks(share, encoding, SILENT) for t, _ in b)
    return [
        words for line in b"".join(b + b" " for b in blocks).splitlines() if (words := line.split())
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(TEXTS, st.booleans()), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 9),
)
def test_the_shares_in_turn_are_the_whole_text(files, encoding, readers):
    names = [f"file{index}" for index in range(len(files))]
    for name, (text, is_packed) in zip(names, files, strict=True):
        Path(name).write_bytes((gzip.compress if is_packed else bytes)(text.encode(encoding)))
    expected = [line.split() for text, _ in files for line in text.encode().splitlines()]
    shares = share_sources(names, TextOptions(encoding=encoding), readers)
    assert lines(shares, encoding) == list(filter(None, expected))


def test_one_long_line_is_shared_evenly():
    Path("text").write_text("word " * 1000)
    sizes = [sum(map(stored_size, share)) for share in share_sources(["text"], TextOptions(), 4)]
    assert 1240 < min(sizes) <= max(sizes) < 1260


def test_the_first_reader_takes_a_corpus_with_a_stream():
    Path("text").write_text("word " * 1000)
    assert share_sources(["text", "-"], TextOptions(), 2) == [["text", "-"], []]
