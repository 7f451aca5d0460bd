import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli import options
from w2vcli.cli.option_groups import with_reading_options
from w2vcli.cli.results import Results, leave_stdout_to_json
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.system.streams import is_stdout

if TYPE_CHECKING:
    from w2vcli.corpus.tokens import TextOptions

app = typer.Typer()


def _option(panel: str, metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **more)


@app.command(
    rich_help_panel="Prepare text",
    epilog="Example: w2v phrases --corpus text8 | w2v train --corpus - --sg",
)
@with_reading_options
def phrases(
    *,
    corpus: options.Corpus,
    reading: "TextOptions",
    threshold: Annotated[
        list[float] | None,
        _option(
            "Phrases",
            "X",
            "Join pairs that score above this. Repeat it for more passes and longer phrases.",
            show_default="100; 0.5 for npmi",
        ),
    ] = None,
    min_count: Annotated[
        int | None, _option("Phrases", "N", "Leave rarer pairs apart.", show_default="5", min=1)
    ] = None,
    scoring: Annotated[
        Literal["classic", "npmi"] | None,
        typer.Option(
            help="word2phrase's score, or normalised pointwise mutual information.",
            show_default="classic",
            rich_help_panel="Phrases",
        ),
    ] = None,
    table: Annotated[
        str | None, _option("Phrases", "FILE", "Join this table's phrases, and count nothing.")
    ] = None,
    output: Annotated[
        str,
        _option("Output", "FILE", "The rewritten text.", "--output", "-o", show_default="stdout"),
    ] = "-",
    save_table: Annotated[
        str | None, _option("Output", "FILE", "Write the phrases and their scores as TSV.")
    ] = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
) -> None:
    """Join words that belong together, such as new york into new_york."""
    from w2vcli.corpus.phrases.job import PhraseJob, run_phrase_job
    from w2vcli.corpus.phrases.scoring import DEFAULT_THRESHOLDS, Rule

    leave_stdout_to_json(json, output, save_table)
    rules = []
    if table is None or threshold or min_count or scoring:
        scoring = scoring or "classic"
        thresholds = threshold or [DEFAULT_THRESHOLDS[scoring]]
        rules = [Rule(scoring, limit, min_count or Rule.min_count) for limit in thresholds]
    job = PhraseJob(corpus, output, rules, table, save_table, reading, threads=threads)
    with TerminalReporter(quiet, is_stdout(output) and sys.stdout.isatty()) as reporter:
        for number, done in enumerate(run_phrase_job(job, reporter), 1):
            reporter.note(f"pass {number}: {done.phrases:,} phrases, joined {done.joins:,} times")
            if json:
                record = {"pass": number, "phrases": done.phrases, "joins": done.joins}
                Results((), json).print([record])
