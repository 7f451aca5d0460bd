import gzip
import math
import signal
import subprocess
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gensim_bridge import npmi_scorer
from tests.support import W2V
from tests.systems import STOPPABLE, needs_dev_full, stop, stopped_by
from w2vcli.cli.app import run
from w2vcli.corpus.phrases import counting
from w2vcli.corpus.phrases.job import PhraseJob, run_phrase_job
from w2vcli.corpus.phrases.scoring import Rule
from w2vcli.reporting import SILENT

WORDS = ["a", "b", "c", "a_b", "é", '"q', "longer-than-sixteen-bytes"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), max_size=25), min_size=1, max_size=8).filter(any)
RULES = st.one_of(
    st.builds(Rule, st.just("classic"), st.floats(0, 2), st.integers(1, 3), st.booleans()),
    st.builds(Rule, st.just("npmi"), st.floats(-0.5, 0.9).map(lambda x: x + 1e-9), st.just(2)),
)


def reference_pass(lines, rule):
    words = Counter(word for line in lines for word in line)
    stretches = [[word for line in lines for word in line]] if rule.across_lines else lines
    pairs, total = Counter(p for line in stretches for p in pairwise(line)), words.total()

    def is_phrase(a, b):
        count, single = pairs[a, b], np.float32
        if count < rule.min_count:
            return False
        if rule.scoring == "npmi":
            information = math.log(count * total / (words[a] * words[b]))
            return information / -math.log(count / total) > rule.threshold
        score = single(count - rule.min_count) / single(words[a]) / single(words[b]) * single(total)
        return score > single(rule.threshold)

    def join(line):
        while line:
            size = 2 if len(line) > 1 and is_phrase(*line[:2]) else 1
            yield "_".join(line[:size])
            line = line[size:]

    return [list(join(line)) for line in lines]


def as_text(lines):
    return "".join(" ".join(line) + "\n" for line in lines)


@settings(max_examples=80)
@given(LINES, st.lists(RULES, min_size=1, max_size=3), st.sampled_from([23, 64, 4096]))
def test_passes_and_their_table_match_a_reference_wherever_blocks_end(lines, rules, block_bytes):
    Path("in").write_text(as_text(lines), "utf-8")
    for rule in rules:
        lines = reference_pass(lines, rule)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.corpus.text.BLOCK_BYTES", block_bytes)
        patch.setattr("os.fsync", lambda descriptor: None)
        run_phrase_job(PhraseJob(["in"], "learned", rules, save_table="table"))
        run_phrase_job(PhraseJob(["in"], "applied", table="table"))
    assert Path("learned").read_text("utf-8") == as_text(lines)
    assert Path("applied").read_text("utf-8") == as_text(lines)


def test_counts_are_exact_across_runs_and_parts(monkeypatch):
    monkeypatch.setattr(counting, "MAX_PAIRS_AT_ONCE", 1000)
    pairs = np.random.default_rng(0).zipf(1.3, 30_000).astype(np.uint64) * np.uint64(2**32 + 1)
    parts = list(counting.count_pairs(np.array_split(pairs, 70), len(pairs), 2, 2, SILENT))
    found = [entry for part in parts for entry in zip(*(a.tolist() for a in part), strict=True)]
    assert len(parts) > 20
    assert sorted(found) == sorted(e for e in Counter(pairs.tolist()).items() if e[1] >= 2)


@pytest.fixture
def news():
    text = "".join(f"w{i} x{i} new york times y{i} z{i}\n\n" for i in range(200))
    Path("news").write_text(text)
    return text


def test_two_passes_join_three_words_and_save_their_scores(news, capsys):
    options = ["--threshold", "6", "--threshold", "5", "--save-table", "table"]
    assert run(["phrases", "--corpus", "news", *options]) == 0
    out, err = capsys.readouterr()
    assert out == news.replace("new york times", "new_york_times")
    assert "pass 1: 2 phrases, joined 200 times" in err
    header, *rows = Path("table").read_text().splitlines()
    assert header == "first\tsecond\tscore\tcount\tpass"
    assert sorted(rows) == [  # (200 - 5) * 1400 / 200^2, and then of 1200 tokens
        "new\tyork\t6.825\t200\t1",
        "new_york\ttimes\t5.85\t200\t2",
        "york\ttimes\t6.825\t200\t1",
    ]


def test_npmi_scores_are_gensims():
    together, first, second = np.array([[7, 90], [9, 400], [30, 100]])
    expected = [npmi_scorer(9, 30, 7, 0, 5, 5000), npmi_scorer(400, 100, 90, 0, 5, 5000)]
    assert Rule("npmi", 0.5).scores(together, first, second, 5000) == pytest.approx(expected)


def test_an_untidy_corpus_gives_the_clean_result(news, capsys):
    untidy = "\ufeff" + news.upper().replace(" ", ", \t").replace("\n", "\r\n")
    Path("untidy").write_bytes(gzip.compress(untidy.encode("utf-16-le")))
    reading = ["--lowercase", "--tokenize", "words", "--encoding", "utf-16"]
    assert run(["phrases", "--corpus", "untidy", *reading, "--scoring", "npmi", "-q"]) == 0
    assert capsys.readouterr() == (news.replace("new york", "new_york"), "")


@pytest.mark.parametrize(
    "table",
    [
        b"new\tyork\nnew_york\ttimes\n",
        b"new\tyork\t9\t9\t1\n",
        b'\xef\xbb\xbfFirst\tSecond\t\r\n\t\t\r\n"new"\t york \t\r\n',
        b"pass\tsecond\tfirst\tnote\n3\tyork\tnew\ta city",
    ],
)
def test_reads_tables_as_people_write_them(table, news, capsys):
    Path("table").write_bytes(table)
    assert run(["phrases", "--corpus", "news", "--table", "table"]) == 0
    assert capsys.readouterr().out == news.replace("new york", "new_york")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"", "is empty"),
        (b"a\tb\nnew york\n", "line 2: expected two words"),
        (b"a\tb\nnew\tyork\ttimes\n", "line 2: expected two words"),
        (b"new\tyork\ttimes\n", "line 1: the pass must be"),
        (b'"new\tyork\n', "line 1: unexpected end"),
        ("new\tyork\n".encode("utf-16"), "in UTF-8"),
    ],
)
def test_refuses_a_bad_table(table, message, news, capsys):
    Path("table").write_bytes(table)
    assert run(["phrases", "--corpus", "news", "--table", "table"]) == 1
    out, err = capsys.readouterr()
    assert message in err and not out


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--corpus empty -o old --save-table new", 1, "the corpus empty is empty"),
        pytest.param(
            "--corpus news -o /dev/full --save-table old --threshold 1",
            1,
            "cannot write /dev/full",
            marks=needs_dev_full,
        ),
        ("--corpus news -o news", 2, "same file as the input"),
        ("--corpus news --save-table -", 2, "given for two outputs"),
        ("--corpus news --table old --threshold 5", 2, "cannot go with"),
        ("--corpus news --table old --save-table new", 2, "cannot go with"),
        ("--corpus news --scoring npmi --threshold 100", 2, "from -1 to below 1"),
        ("--corpus news --threshold nan", 2, "--threshold must be"),
    ],
)
def test_a_failure_changes_no_file(options, status, message, news, capsys):
    Path("empty").write_text("\n")
    Path("old").write_text("kept")
    assert run(["phrases", *options.split()]) == status
    assert message in capsys.readouterr().err
    assert Path("old").read_text() == "kept" and not Path("new").exists()


def test_feeds_train_through_a_pipe(news, w2v):
    joined = w2v("phrases", "--corpus", "-", "--threshold", 5, stdin=news).stdout
    vectors = w2v("train", "--corpus", "-", "--sg", "-o", "-", stdin=joined).stdout
    assert [line.split()[0] for line in vectors.splitlines()] == ["2", "new_york", "times"]


def test_a_table_streams_and_a_signal_leaves_no_output():
    Path("table").write_text("new\tyork\n")
    command = [W2V, "phrases", "--corpus", "-", "--table", "table", "-o", "out", "--threads", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, **STOPPABLE) as process:
        for _ in range(100):
            process.stdin.write(b"in new york\n" * 100_000)
            if any(path.stat().st_size for path in Path().glob(".*.partial")):
                break
            time.sleep(0.01)
        else:
            pytest.fail("nothing was written before the input ended")
        process.stdin.flush()
        stop(process)
        process.stdin.close()
    assert process.returncode == stopped_by(signal.SIGTERM)
    assert [path.name for path in Path().iterdir()] == ["table"]
