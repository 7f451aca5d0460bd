"""A file that was sorted by word says nothing of frequency, and no command takes it to."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.support import Recorder
from w2vcli.analysis.alignment import Alignment
from w2vcli.analysis.bias import axes
from w2vcli.analysis.evaluation import scores
from w2vcli.analysis.plot.maps import frequent_words
from w2vcli.cli.app import run
from w2vcli.vectors import Vectors
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.record import Record


def spell(count, letters="abcdefghijklmnop"):
    rng = random.Random(0)
    return list(dict.fromkeys("".join(rng.choices(letters, k=7)) for _ in range(count)))


def space(words, seed=0):
    return Vectors(words, np.random.default_rng(seed).normal(size=(len(words), 8)))


def by_word(vectors):
    return vectors.select(np.argsort(vectors.words))


WORDS = spell(1000)
MIXED = spell(1000, "abcdeABCDEéÉ-'")
PLAIN = str.maketrans("ABCDEéÉ", "abcdeee")


@pytest.mark.parametrize(
    "words",
    [
        sorted(MIXED),
        sorted(MIXED, reverse=True),
        sorted(MIXED, key=lambda word: word.translate(PLAIN)),
        sorted(MIXED, key=lambda word: word.translate(PLAIN).replace("-", "").replace("'", "")),
        [str(number**2) for number in range(500)],
        ["</s>", "the", *sorted(WORDS)],
        sorted(WORDS[:600]) + WORDS[600:],  # after an update
        sorted(WORDS[:40]),
        sorted(map(str, range(1000))),
        list(map(str, range(1000, 0, -1))),
    ],
)
def test_notices_each_way_of_sorting(words):
    assert is_sorted_by_word(space(words))


def test_sorted_ties_counts_and_short_files_are_not_taken_for_sorting():
    counts = {word: 1 + 200 // rank for rank, word in enumerate(WORDS, 1)}
    assert not is_sorted_by_word(space(sorted(WORDS, key=lambda word: (-counts[word], word))))
    assert not is_sorted_by_word(space(sorted(WORDS[:39])))
    assert not is_sorted_by_word(space(sorted(WORDS)).with_record(Record(counts=np.ones(1000))))


@pytest.mark.parametrize("first", [[], ["</s>"]])
@pytest.mark.parametrize("ids", [range(50), range(1, 200), range(1, 20_000)])
def test_ids_that_count_upwards_are_ranks(first, ids):
    vectors = space([*first, *map(str, ids)])
    assert not is_sorted_by_word(vectors)
    common, rare = w2vcli.embed(vectors, ["1", "49"], weighting="sif") / [
        vectors["1"],
        vectors["49"],
    ]
    assert common[0] < rare[0]


def test_align_takes_frequency_from_the_unsorted_side():
    source, target = space(WORDS), space(WORDS, seed=1)
    expected = [move.word for move in Alignment(source, target).moves(10)]
    for pair in (by_word(source), target), (source, by_word(target)):
        assert [move.word for move in Alignment(*pair).moves(10)] == expected


def test_two_sorted_files_are_rotated_but_get_no_list(capsys):
    by_word(space(WORDS)).save("a.bin")
    assert run(["align", "a.bin", "a.bin"]) == 1
    assert "both files are sorted by word" in capsys.readouterr().err
    assert run(["align", "a.bin", "a.bin", "-o", "out.bin"]) == 0
    assert capsys.readouterr().out == ""
    assert w2vcli.load("out.bin").matrix == pytest.approx(w2vcli.load("a.bin").matrix, abs=1e-4)


def test_sif_is_refused():
    with pytest.raises(w2vcli.W2VError, match="sorted by word"):
        w2vcli.embed(by_word(space(WORDS)), WORDS[:1], weighting="sif")


def test_default_cut_offs_give_way_to_all_the_words(monkeypatch, capsys):
    monkeypatch.setattr(scores, "ANALOGY_WORDS", 100)
    monkeypatch.setattr(axes, "FREQUENT_WORDS", 100)
    Path("questions").write_text(" ".join(WORDS[:4]) + "\n")
    assert w2vcli.evaluate(space(WORDS), "questions")["restrict"] == 100
    assert w2vcli.evaluate(by_word(space(WORDS)), "questions")["restrict"] == 1000

    def ends(vectors, *options):
        vectors.save("vectors.bin")
        assert run(["bias", "--axis", ":".join(WORDS[:2]), "--json", *options]) == 0
        return [json.loads(line)["word"] for line in capsys.readouterr().out.splitlines()]

    assert ends(by_word(space(WORDS))) == ends(space(WORDS), "--restrict", "0")


def test_sessions_get_no_popular_baseline():
    record = w2vcli.evaluate(by_word(space(WORDS)), sessions=[WORDS[:5]])
    assert (record["popular_score"], record["popular_mrr"], record["covered"]) == (None, None, 4)


def test_a_map_draws_from_the_whole_alphabet():
    reporter = Recorder()
    selection = frequent_words(by_word(space(WORDS)), 20, 2, 0, reporter)
    assert list(selection.groups) == list(range(0, 1000, 50))
    assert "sorted by word" in reporter.notes[0]


def test_an_update_moves_early_words_as_far_as_late_ones():
    old, rng = by_word(space(WORDS)), random.Random(0)
    new = w2vcli.train([rng.choices(WORDS, k=10) for _ in range(1000)], init_from=old, threads=1)
    moved = np.linalg.norm(new.matrix - old.matrix, axis=1)
    assert moved[:30].mean() == pytest.approx(moved[-300:].mean(), rel=0.3)
