import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Lowercase, Quiet
from w2vcli.cli.query_loop import QueryCommand, split_query
from w2vcli.cli.results import INTERVAL, Column
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import (
    IgnoreCase,
    TokenizeTexts,
    VectorsFileOrFolder,
    Weighting,
    query_words,
)
from w2vcli.errors import W2VError

if TYPE_CHECKING:
    from w2vcli.analysis.texts.embedder import Embedder
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(rich_help_panel="More queries", epilog="Example: w2v similarity cat dog")
def similarity(
    words: Annotated[
        list[str] | None, query_words("A B", "Two words, or two texts in quotes.")
    ] = None,
    vectors: VectorsFileOrFolder = DEFAULT_VECTORS,
    lowercase: Lowercase = False,
    tokenize: TokenizeTexts = None,
    ignore_case: IgnoreCase = False,
    weighting: Weighting = "mean",
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print the cosine of two words, or of two texts."""
    embedders: list[Embedder] = []

    @cache
    def embedder(lookup: "Lookup") -> "Embedder":
        from w2vcli.analysis.texts.embedder import Embedder

        embedders.append(Embedder(lookup, weighting, lowercase, tokenize))
        return embedders[-1]

    def prepare(lookup: "Lookup", pair: list[str]) -> Any:
        """The pair and its terms, or None for those if it is to be read as two texts."""
        if lowercase or tokenize or not (_is_word(lookup, pair[0]) and _is_word(lookup, pair[1])):
            return pair, None
        return pair, list(map(lookup.term, pair))

    def finish(lookup: "Lookup", asked: list[Any]) -> Iterator[Any]:
        word_scores = lookup.similarities([terms for _, terms in asked if terms])
        texts = [text for pair, terms in asked if not terms for text in pair]
        text_scores = zip(*embedder(lookup).cosines(texts), strict=True) if texts else iter(())
        for pair, terms in asked:
            score, known = (next(word_scores), (1, 1)) if terms else next(text_scores)
            if all(known):
                yield [{"words": pair, "score": round(float(score), 6)}]
            else:
                yield embedder(lookup).no_known_word(pair[1] if known[0] else pair[0])

    def finish_replicates(lookup: "Lookup", asked: list[Any]) -> Iterator[Any]:
        from w2vcli.analysis.replicates import each_model, interval

        for answers in zip(*(list(finish(one, asked)) for one in each_model(lookup)), strict=True):
            errors = [answer for answer in answers if isinstance(answer, W2VError)]
            records = [answer[0] for answer in answers if not errors]
            yield errors[0] if errors else [records[0] | interval([r["score"] for r in records])]

    columns = [Column("score", ".6f")]
    command = QueryCommand(
        columns, "two words or texts", range(2, 3), prepare, finish, split=_split
    )
    if os.path.isdir(vectors):
        command = replace(
            command, columns=[*columns, *INTERVAL], finish=finish_replicates, takes_replicates=True
        )
    command.run(words, vectors, ignore_case, json, quiet)
    if embedders and embedders[0].unknown_words:
        TerminalReporter(quiet).note(embedders[0].coverage())


def _is_word(lookup: "Lookup", text: str) -> bool:
    return (text.isascii() and text.isalnum()) or lookup.has(text)


def _split(lookup: "Lookup", line: str) -> list[str]:
    """Two texts have a tab between them."""
    first, _, second = line.partition("\t")
    typed = first, second.strip("\t\r")
    pair = [text if text in lookup.vectors else text.strip(" \t\r") for text in typed]
    return pair if all(pair) and "\t" not in pair[1] else split_query(lookup, line)
