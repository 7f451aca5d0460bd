"""A whole phrase job: from the names of a corpus to the rewritten text."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.finding import find_corpus
from w2vcli.corpus.phrases._pairs import PairJoiner
from w2vcli.corpus.phrases.passes import (
    Phrases,
    ScoredPhrases,
    find_phrases,
    join_phrases,
    replay,
    tokenize_again,
)
from w2vcli.corpus.phrases.scoring import Rule
from w2vcli.corpus.phrases.table import MAX_PASSES, read_table, write_table
from w2vcli.corpus.sources import describe_sources
from w2vcli.corpus.tokens import TextOptions, TokenBlock, read_tokens
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import open_output
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.threads import thread_count
from w2vcli.words import quote, unpack_words


@dataclass(frozen=True)
class PhraseJob:
    corpus: Sequence[StrPath]
    output: StrPath
    rules: Sequence[Rule] = ()  # one for each pass
    table: StrPath | None = None  # in place of rules
    save_table: StrPath | None = None
    text_options: TextOptions | None = None  # None reads any file as text, as word2phrase does
    indent: bool = False  # start each line with a space, as word2phrase does
    threads: int | None = None


class PassResult(NamedTuple):
    tokens: int  # in the pass's input; 0 with a table, which needs no counts
    words: int
    phrases: int
    joins: int = 0


def run_phrase_job(job: PhraseJob, reporter: Reporter = SILENT) -> list[PassResult]:
    applies_table = job.table is not None
    if applies_table == bool(job.rules) or (applies_table and job.save_table is not None):
        raise UsageError(
            "--table applies phrases that are already chosen, so it cannot go with "
            "--threshold, --min-count, --scoring or --save-table"
        )
    if len(job.rules) > MAX_PASSES:
        raise UsageError(f"--threshold is given {len(job.rules)} times; the limit is {MAX_PASSES}")
    threads = thread_count(job.threads)
    outputs = [job.output, job.save_table]
    sources = find_corpus(job.corpus, job.text_options, outputs, [job.table], reporter)
    steps: Sequence[Rule | Phrases] = job.rules if job.table is None else read_table(job.table)

    blocks = _without_spaces(
        read_tokens(sources, job.text_options or TextOptions(), threads, reporter)
    )
    learned: list[ScoredPhrases] = []
    passes = []
    with ExitStack() as stack, ExitStack() as stores:
        for number, step in enumerate(steps, 1):
            tokens = 0
            if isinstance(step, Rule):
                file = stack.enter_context(ScratchFile())
                store = BlockStore(blocks, file)
                stores.close()  # the pass before has been read to its end
                stores.enter_context(file)
                tokens = store.tokens
                if not tokens:
                    raise W2VError(f"the corpus {describe_sources(sources)} is empty")
                step = find_phrases(store, step, threads, reporter)
                learned.append(step)
                blocks = replay(store, f"joining, pass {number}", reporter)
            joiner = PairJoiner(step.pairs, job.indent)
            passes.append((PassResult(tokens, len(step.words), len(step)), joiner))
            text = join_phrases(blocks, step.words, joiner, threads)
            blocks = tokenize_again(text, threads)

        # The table is written now, but replaces its file only once the text is written too.
        if job.save_table is not None:
            table = stack.enter_context(open_output(job.save_table, job.threads))
            write_table(learned, table)
            table.flush()
        with open_output(job.output, job.threads) as output:
            for block in text:
                output.write(block)
    return [result._replace(joins=joiner.joins) for result, joiner in passes]


def _without_spaces(blocks: Iterator[TokenBlock]) -> Iterator[TokenBlock]:
    for block in blocks:
        if b" " in block.packed:
            word = next(word for word in unpack_words(block.packed) if " " in word)
            raise W2VError(
                f"the id {quote(word)} holds a space, so plain text would split it; "
                "give --item a column without spaces"
            )
        yield block
