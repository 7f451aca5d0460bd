import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

import w2vcli
from tests.support import topic_sentences, write_lines
from w2vcli.cli.app import run

TRAINED_ON = topic_sentences(300, topics=3, words=20)
HELD_OUT = [
    *topic_sentences(20, topics=3, words=22, seed=1),  # two words of each topic are unknown
    ["t0w1", "t0w1"],
    ["t0w1"],
]


@pytest.fixture(scope="module")
def model():
    return w2vcli.train(TRAINED_ON, model="sg", dim=8, threads=1)


def expected(offer, items_given):
    """The hit rate and MRR, one step at a time. `offer` takes the latest items."""
    ranks = []
    for session in HELD_OUT:
        items = session[:1] + [b for a, b in pairwise(session) if a != b]
        for place in range(1, len(items)):
            try:
                offered = offer(items[:place][-items_given:])
            except w2vcli.UnknownWordError:
                offered = []
            ranks.append(offered.index(items[place]) + 1 if items[place] in offered else None)
    hits = list(filter(None, ranks))
    return pytest.approx((len(hits) / len(ranks), sum(1 / rank for rank in hits) / len(ranks)))


def test_the_scores_are_those_of_single_queries(model):
    def recommend(items):
        return [item for item, _ in model.recommend(*items)]

    def popular(items):
        return [item for item in model.words if item not in items][:10]

    scores = w2vcli.evaluate(model, sessions=HELD_OUT)
    assert (scores["score"], scores["mrr"]) == expected(recommend, 1)
    assert (scores["history_score"], scores["history_mrr"]) == expected(recommend, 20)
    assert (scores["popular_score"], scores["popular_mrr"]) == expected(popular, 1)
    steps = [(a, b) for session in HELD_OUT for a, b in pairwise(session) if a != b]
    assert scores["total"] == len(steps)
    assert scores["covered"] == sum(a in model and b in model for a, b in steps) < len(steps)


def test_plain_vectors_are_scored_by_cosine(model):
    plain = w2vcli.Vectors(model.words, model.matrix)
    scores = w2vcli.evaluate(plain, sessions=HELD_OUT)
    assert (scores["ranking"], scores["history_score"]) == ("cosine", None)
    nearest = expected(lambda items: [item for item, _ in plain.neighbours(*items)], 1)
    assert (scores["score"], scores["mrr"]) == nearest


def test_an_event_log_scores_as_its_lines_and_gates_a_model(model, capsys):
    model.save("a.safetensors")
    events = [
        f"{n},{item},{at}\n" for n, items in enumerate(HELD_OUT) for at, item in enumerate(items)
    ]
    random.Random(0).shuffle(events)
    Path("log.csv").write_text("user,sku,at\n" + "".join(events))
    evaluate = ["evaluate", "-i", "a.safetensors", "--sessions"]
    assert (
        run(
            [
                *evaluate,
                *["log.csv", "--session", "user", "--item", "sku", "--time", "at", "--json"],
            ]
        )
        == 0
    )
    scores = json.loads(capsys.readouterr().out)
    lines = write_lines("lines", HELD_OUT)
    assert scores == pytest.approx(w2vcli.evaluate(model, sessions=lines) | {"set": "log.csv"})
    assert run([*evaluate, lines, "--fail-under", str(scores["score"])]) == 0
    assert f"lines\ttotal\t{scores['score']:.4f}\t" in capsys.readouterr().out
    assert run([*evaluate, lines, "--fail-under", str(scores["score"] + 0.001)]) == 1
    assert run([*evaluate, "log.csv"]) == 2


@pytest.mark.parametrize(
    ("sessions", "message"), [([["t0w1"]], "no session goes"), ([["x", "y"]], "lack an item")]
)
def test_sessions_with_nothing_to_score_are_refused(model, sessions, message):
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.evaluate(model, sessions=sessions)
