"""word2phrase."""

from collections.abc import Sequence

from w2vcli.cli.classic import console
from w2vcli.cli.classic.console import Flag
from w2vcli.corpus.phrases.job import PhraseJob, run_phrase_job
from w2vcli.corpus.phrases.scoring import Rule
from w2vcli.errors import UsageError

FLAGS = {
    **console.COMMON_FLAGS,
    "output": Flag(str, None, "the corpus with its phrases joined"),
    "min-count": Flag(int, 5, "leave rarer pairs apart"),
    "threshold": Flag(float, 100, "join pairs that score above this"),
}


def word2phrase(arguments: Sequence[str]) -> None:
    if console.wants_usage(arguments):
        return console.print_usage("word2phrase", FLAGS)
    flags = console.parse_flags(FLAGS, arguments)
    if flags["output"] is None:
        raise UsageError("there is nowhere to write; give -output FILE")
    log = console.Log(flags["debug"], [flags["output"]])
    with console.errors_in_terms_of(FLAGS):
        rule = Rule("classic", flags["threshold"], flags["min-count"], across_lines=True)
        log.start(flags["train"])
        job = PhraseJob([flags["train"]], flags["output"], [rule], indent=True)
        (done,) = run_phrase_job(job, log)
    log.say(1, f"\nVocab size (unigrams + bigrams): {done.words + done.phrases}\n")
    log.say(1, f"Words in train file: {done.tokens}\n")
