import sys
from itertools import chain
from typing import TYPE_CHECKING

import typer

from w2vcli.cli import options
from w2vcli.cli.option_groups import with_reading_and_graph_options
from w2vcli.cli.results import Results
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.errors import UsageError

if TYPE_CHECKING:
    from w2vcli.corpus.tokens import TextOptions

app = typer.Typer()


@app.command(
    rich_help_panel="Prepare text",
    epilog="Example: w2v tokenize --corpus reviews.csv --text body --tokenize words | head",
)
@with_reading_and_graph_options
def tokenize(
    *,
    corpus: options.Corpus,
    reading: "TextOptions",
    seed: options.WalkSeed = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
) -> None:
    """Print a corpus as training sees it: each sentence, session or walk on a line."""
    from w2vcli.corpus.block_store import BlockStore
    from w2vcli.corpus.finding import EVERY_KIND, find_corpus
    from w2vcli.corpus.sentences import as_lists, as_text
    from w2vcli.corpus.tokens import read_tokens
    from w2vcli.files.outputs import open_output
    from w2vcli.files.scratch import ScratchFile
    from w2vcli.system.threads import thread_count

    if seed is not None:
        if not reading.graph:
            raise UsageError("--seed applies only with --graph")
        reading = reading.with_seed(seed)
    with TerminalReporter(quiet, sys.stdout.isatty()) as reporter, ScratchFile() as scratch:
        sources = find_corpus(corpus, reading, [], [], reporter, EVERY_KIND)
        blocks = read_tokens(sources, reading, thread_count(threads), reporter)
        if json:
            results = Results((), json)
            for tokens in as_lists(blocks):
                results.print([{"tokens": tokens}])
            return
        with_tabs = False
        if reading.is_event_log:  # spaces cannot separate ids if any id has one
            store = BlockStore(blocks, scratch)
            with_tabs = any(b" " in store.words(index)[0] for index in range(len(store)))
            blocks = (store[index] for index in range(len(store)))
        elif reading.graph:  # each block lists every node, so the first tells
            first = next(blocks)
            with_tabs, blocks = b" " in first.packed, chain([first], blocks)
        with open_output("-") as output:
            for block in as_text(blocks, with_tabs):
                output.write(block)
