"""The corpus reader: sources to blocks of token ids, in parallel and in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import split_tokens
from w2vcli.corpus.graphs.options import GraphOptions
from w2vcli.corpus.prose import looks_like_prose
from w2vcli.corpus.sources import Sentences, Source, describe_sources, source_paths
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.text import INNER_SPACE, TextBlock, gather_blocks, read_blocks, token_too_long
from w2vcli.corpus.units import Unit
from w2vcli.errors import UsageError, option
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order
from w2vcli.words import MAX_WORD_BYTES
from w2vcli.words._prose import rewrite_prose
from w2vcli.words.segmentation import can_segment, is_unspaced, segment
from w2vcli.words.spelling import compose_words

LINE_END = 0xFFFFFFFF  # as in _tokens.pxd

# One thread reads the text for those that tokenise it, and cannot keep more than this many busy.
MAX_READER_THREADS = 8
# English text quotes a few Chinese names. Up to this share of a block, they need no segmenter.
_MOST_UNSEGMENTED = 0.02


@dataclass(frozen=True)
class TextOptions:
    """How bytes become tokens."""

    lowercase: bool = False
    tokenize: str = "whitespace"
    encoding: str = "utf-8"
    text: str | None = None  # this and the next three name a table's columns
    session: str | Sequence[str] | None = None
    item: str | None = None
    time: str | Sequence[str] | None = None
    include: Sequence[str] = ()  # which files of a folder
    no_header: bool = False
    sql: str | None = None
    graph: GraphOptions | None = None  # the corpus is an edge list
    unit: Unit | None = None  # what makes one text of a plain file

    @property
    def is_event_log(self) -> bool:
        return self.session is not None

    @property
    def is_table(self) -> bool:
        return self.text is not None or self.is_event_log or self.graph is not None

    @property
    def file_unit(self) -> Unit | None:
        """For `read_blocks`. Only prose can be wrapped; lines of ids are never joined unasked."""
        return self.unit or (None if self.tokenize == "words" else "line")

    @property
    def table(self) -> TableOptions:
        return TableOptions(self.encoding, self.no_header, self.sql)

    def with_seed(self, seed: int) -> TextOptions:
        """Of all corpora, only a graph's walks are random."""
        return replace(self, graph=self.graph and replace(self.graph, seed=seed))

    def record(self) -> dict[str, Any]:
        """The options as a checkpoint holds them. One that is not given is left out."""
        options = asdict(self) | {"include": list(self.include) or None}
        # No unit stands for lines, as it did before there were others.
        options["unit"] = None if self.is_table or self.file_unit == "line" else self.unit or "any"
        options["no_header"] = self.no_header or None
        options |= self.graph.record() if self.graph else {}
        for name in "session", "time":
            columns = _listed(options[name])
            options[name] = columns[0] if len(columns) == 1 else columns or None
        return {name: value for name, value in options.items() if value is not None}

    def __post_init__(self) -> None:
        if self.graph:
            self._check_graph()
        if (self.session, self.item, self.time) != (None, None, None):
            self._check_event_log()
        if not self.is_table and (self.no_header or self.sql is not None):
            raise UsageError(
                f"{option('no_header' if self.no_header else 'sql')} is for a table; name its "
                f"columns with {option('text')}, or with {option('session')} and {option('item')}"
            )
        if self.unit not in (None, *get_args(Unit)):
            raise UsageError(f"{option('unit')} must be line, paragraph or file, not {self.unit}")
        if self.is_table and self.unit is not None:
            raise UsageError(f"{option('unit')} is for plain text; a table is read by its rows")
        if not all(Path(pattern).parts for pattern in self.include):
            raise UsageError(f"{option('include')} needs a pattern, such as '*.txt'")
        if self.tokenize not in ("whitespace", "words"):
            raise UsageError(
                f"{option('tokenize')} must be whitespace or words, not {self.tokenize}"
            )
        try:
            "".encode(self.encoding)
        except LookupError, UnicodeError:
            raise UsageError(
                f"{option('encoding', self.encoding)} is not a text encoding; "
                "try utf-16, latin-1 or cp1252"
            ) from None

    def _check_graph(self) -> None:
        for name in "text", "session", "item", "time":
            if getattr(self, name) is not None:
                raise UsageError(f"{option(name)} cannot go with {option('graph', True)}")
        if self.tokenize == "words":
            raise UsageError(f"nodes stay whole, so leave out {option('tokenize', 'words')}")

    def _check_event_log(self) -> None:
        both = f"{option('session')} and {option('item')}"
        if self.text is not None:
            raise UsageError(f"{option('text')} is for text, and {both} for events; choose one")
        if not _listed(self.session) or self.item is None:
            raise UsageError(f"an event log needs both {both}")
        if self.item in _listed(self.session):
            raise UsageError(f"{both} must be different columns")
        if self.tokenize == "words":
            raise UsageError(f"ids stay whole, so leave out {option('tokenize', 'words')}")


def _listed(columns: str | Sequence[str] | None) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


@dataclass(frozen=True)
class TokenBlock:
    """A block of the corpus as ids into its own small vocabulary. A line may span blocks."""

    ids: NDArray[np.uint32]  # positions in `packed`, or LINE_END
    packed: bytes  # the distinct words in order of appearance, a newline after each
    counts: NDArray[np.int64]  # of each distinct word


@dataclass
class FileLines:
    name: str
    lines: int = 0


def read_tokens(
    sources: list[Source],
    options: TextOptions,
    threads: int,
    reporter: Reporter,
    files: list[FileLines] | None = None,
) -> Iterator[TokenBlock]:
    """Each source that has any text is added to `files` as it is read."""
    invalid: Counter[str] = Counter()
    yield from tokenize_sources(sources, options, threads, reporter, invalid, files)
    warn_of_invalid_bytes(invalid, options, reporter)


def tokenize_sources(
    sources: list[Source],
    options: TextOptions,
    threads: int,
    reporter: Reporter,
    invalid: Counter[str],
    files: list[FileLines] | None = None,
) -> Iterator[TokenBlock]:
    """Like `read_tokens`, but counts each source's invalid bytes in `invalid` and does not warn."""
    if options.graph:
        yield from _walks(sources, options, options.graph, threads, reporter, invalid)
        return
    blocks = _text_blocks(sources, options, threads, reporter)
    may_be_prose = options.tokenize == "whitespace" and not options.is_event_log
    may_be_prose &= not any(isinstance(source, Sentences) for source in sources)
    tokenize = partial(tokenize_block, options)
    for tokens, block in map_in_order(tokenize, blocks, min(threads, MAX_READER_THREADS)):
        if may_be_prose and looks_like_prose(b"".join(text for text, _ in block)):
            reporter.note(
                f"{block[0].source} looks like raw prose, which only white space splits here; "
                f"try {option('lowercase', True)} {option('tokenize', 'words')}"
            )
        may_be_prose = False  # the first block decides
        if _invalid_bytes(tokens.packed):
            for text, source in block:
                if count := _invalid_bytes(text):
                    invalid[source] += count
        if files is not None:
            _count_lines(block, files)
        yield tokens


def _count_lines(block: TextBlock, files: list[FileLines]) -> None:
    for text, source in block:
        if not files or files[-1].name != source:
            files.append(FileLines(source))
        files[-1].lines += text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def _walks(
    sources: list[Source],
    options: TextOptions,
    walking: GraphOptions,
    threads: int,
    reporter: Reporter,
    invalid: Counter[str],
) -> Iterator[TokenBlock]:
    from w2vcli.corpus.graphs.edges import EdgeReader
    from w2vcli.corpus.graphs.graph import build_graph
    from w2vcli.corpus.graphs.walks import walk_blocks

    name = describe_sources(sources)
    edges = EdgeReader(walking.weight, options.table, threads, reporter).read(source_paths(sources))
    graph = build_graph(edges, walking.directed, options.lowercase, name, reporter)
    if count := _invalid_bytes(graph.packed):
        invalid[name] += count
    for ids, counts in walk_blocks(graph, walking, threads, reporter):
        yield TokenBlock(ids, graph.packed, counts)


def _text_blocks(
    sources: list[Source], options: TextOptions, threads: int, reporter: Reporter
) -> Iterator[TextBlock]:
    paths, table = source_paths(sources), options.table
    if paths and options.text is not None:
        from w2vcli.corpus.tables.texts import read_text_column

        return gather_blocks(read_text_column(paths, options.text, table, reporter))
    if paths and options.session is not None and options.item is not None:
        from w2vcli.corpus.tables.events import EventColumns, read_events

        columns = EventColumns(_listed(options.session), options.item, _listed(options.time))
        return gather_blocks(read_events(paths, columns, table, threads, reporter))
    return read_blocks(sources, options.encoding, reporter, options.file_unit)


def warn_of_invalid_bytes(invalid: Counter[str], options: TextOptions, reporter: Reporter) -> None:
    if invalid:
        reporter.warn(
            f"kept {invalid.total():,} bytes that are not valid {options.encoding} as they are "
            f"(first in {next(iter(invalid))}); for another encoding, give {option('encoding')}"
        )


def tokenize_block(options: TextOptions, block: TextBlock) -> tuple[TokenBlock, TextBlock]:
    joined = b"".join(text for text, _ in block)
    ids, table, longest = split_tokens(_rewritten(joined, options))
    if longest > MAX_WORD_BYTES:  # find the source to blame
        for text, source in block:
            token = max(_rewritten(text, options).split(), key=len, default=b"")
            if len(token) >= longest:
                raise token_too_long(source, token)
    tokens = TokenBlock(ids, table.packed.replace(INNER_SPACE, b" "), table.counts())
    if options.tokenize == "words":
        tokens = _composed(tokens)
        if can_segment() or _unspaced_bytes(tokens) > _MOST_UNSEGMENTED * len(joined):
            tokens = _segmented(tokens)
    return tokens, block


def _composed(tokens: TokenBlock) -> TokenBlock:
    """Normalises the block's words to NFC, so that both spellings of `café` get one id.

    Only the distinct words are normalised, which is far quicker than doing the whole text.
    """
    packed = compose_words(tokens.packed)
    if packed == tokens.packed:
        return tokens
    new_ids, table, _ = split_tokens(packed.replace(b"\n", b" "))
    counts = np.zeros(len(table), np.int64)
    np.add.at(counts, new_ids, tokens.counts)
    # LINE_END is past every id, so clipping takes it to the last place.
    ids = np.append(new_ids, np.uint32(LINE_END)).take(tokens.ids, mode="clip")
    return TokenBlock(ids, table.packed, counts)


def _segmented(tokens: TokenBlock) -> TokenBlock:
    """Replaces each token of a script without spaces by its words."""
    packed = segment(tokens.packed)
    if packed == tokens.packed:
        return tokens
    # The words of each old token, then a LINE_END. The last of those also stands for a line end.
    words, table, _ = split_tokens(packed)
    ends = np.flatnonzero(words == LINE_END)
    starts = np.append(0, ends[:-1] + 1)
    lengths = np.append(ends - starts, 1).take(tokens.ids, mode="clip")
    firsts = np.append(starts, ends[-1]).take(tokens.ids, mode="clip")
    shifts = firsts - (np.cumsum(lengths) - lengths)
    ids = words[np.repeat(shifts, lengths) + np.arange(lengths.sum())]
    return TokenBlock(ids, table.packed, np.bincount(ids[ids != LINE_END]))


def _unspaced_bytes(tokens: TokenBlock) -> int:
    if tokens.packed.isascii():
        return 0
    words = zip(tokens.packed.split(b"\n"), tokens.counts.tolist(), strict=False)
    return sum(count * len(word) for word, count in words if is_unspaced(word))


def _rewritten(text: bytes, options: TextOptions) -> bytes:
    if options.lowercase or options.tokenize == "words":
        return rewrite_prose(text, options.lowercase, options.tokenize == "words")
    return text


def _invalid_bytes(text: bytes) -> int:
    if text.isascii():
        return 0
    valid = text.decode("utf-8", "ignore").encode()
    return len(text) - len(valid)
