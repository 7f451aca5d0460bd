"""Finds a corpus's files, and refuses tables that would be read as prose."""

import re
from collections.abc import Sequence
from typing import Literal

from w2vcli.corpus.sources import Sentences, Source, find_sources, source_paths
from w2vcli.corpus.text import is_utf8
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import check_outputs
from w2vcli.reporting import Reporter

_TABLE_NAME = re.compile(r"\.(csv|tsv|jsonl?|ndjson|parquet)(\.(gz|bz2|xz|zst|zip))?$", re.I)

Kind = Literal["text", "events", "graph"]
EVERY_KIND: Sequence[Kind] = ("text", "events", "graph")


def find_corpus(
    corpus: Sequence[StrPath] | Sentences,
    options: TextOptions | None,
    outputs: Sequence[StrPath | None],
    other_inputs: Sequence[StrPath | None],
    reporter: Reporter,
    kinds: Sequence[Kind] = ("text", "events"),
) -> list[Source]:
    """`find_sources`, for a corpus that is to be read with these options.

    With none, a file is text whatever its name, as it is for the classic tools. `kinds` are the
    tables that the caller has options for.
    """
    sources: list[Source]
    if isinstance(corpus, Sentences):
        if options and not is_utf8(options.encoding):
            raise UsageError("encoding applies only to files, not to token lists")
        if options and options.unit not in (None, "line"):
            raise UsageError("unit applies only to files, not to token lists")
        check_outputs(outputs, other_inputs)
        sources = [corpus]
    else:
        include = options.include if options else ()
        sources = find_sources(corpus, outputs, other_inputs, reporter, include)
    if options:
        _check_kinds(sources, options, kinds)
    return sources


def _check_kinds(sources: list[Source], options: TextOptions, kinds: Sequence[Kind]) -> None:
    if options.is_table:
        for source in sources:
            if not isinstance(source, str):
                lack = "edges to walk" if options.graph else "columns to name"
                raise UsageError(f"{source.name} is not a table, so it has no {lack}")
    elif table := next(filter(_TABLE_NAME.search, source_paths(sources)), None):
        raise _needs_a_column(table, options.encoding, kinds)


def _needs_a_column(path: str, encoding: str, kinds: Sequence[Kind]) -> UsageError:
    from w2vcli.corpus.tables.files import list_columns

    try:
        columns = f"with the columns {list_columns(path, encoding)}"
    except W2VError as error:
        columns = f"but {str(error).splitlines()[0]}"
    ways = {
        "text": option("text", "COLUMN"),
        "events": f"{option('session', 'COLUMN')} {option('item', 'COLUMN')} for an event log",
        "graph": f"{option('graph', True)} for an edge list",
    }
    return UsageError(
        f"{path} is a table, {columns}\n"
        f"add {', or '.join(ways[kind] for kind in kinds)}; "
        "if it is plain text, rename it, or pipe it in and give - as its name"
    )
