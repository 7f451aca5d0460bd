import json
import random
import re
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


def test_top_among_and_coverage_are_those_of_single_queries(model, capsys):
    stock, offered = model.words[::2], set()

    def recommend(items):
        found = [item for item, _ in model.recommend(*items, top=3, among=stock)]
        offered.update(found)
        return found

    scores = w2vcli.evaluate(model, sessions=HELD_OUT, top=3, among=stock)
    assert (scores["score"], scores["mrr"]) == expected(recommend, 1)
    assert scores["coverage"] == len(offered) / len(stock) < 1
    popular = expected(lambda items: [item for item in stock if item not in items][:3], 1)
    assert (scores["popular_score"], scores["popular_mrr"]) == popular
    model.save("a.safetensors")
    Path("stock").write_text("\n".join(stock))
    options = ["-i", "a.safetensors", "--top", "3", "--among", "stock", "--json"]
    assert run(["evaluate", *options, "--sessions", write_lines("lines", HELD_OUT)]) == 0
    assert json.loads(capsys.readouterr().out) == scores | {"set": "lines"}
    assert run(["evaluate", *options]) == 2


def test_the_baseline_of_counts_offers_what_came_next_most_often(capsys, monkeypatch):
    sessions = [["a", "b"]] * 9 + [["a", "c"]] * 5 + [["d", "c"]] * 30
    events = [f"{user},{item}\n" for user, items in enumerate(sessions) for item in items]
    Path("log.csv").write_text("user,sku\n" + "".join(events))
    w2vcli.train("log.csv", session="user", item="sku", dim=4).save("a.safetensors")
    held_out = write_lines("lines", [["a", "b"], ["a", "c"], ["d", "c"], ["d", "unknown"]])
    command = ["evaluate", "-i", "a.safetensors", "--sessions", held_out, "--top", "2"]
    assert run(command) == 0
    rows = dict(line.split("\t")[1:3] for line in capsys.readouterr().out.splitlines())
    assert (rows["counts"], rows["counts mrr"]) == ("0.7500", "0.6250")
    assert list(rows)[-1] == "total"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert run(command) == 0
    table = capsys.readouterr().out
    assert "hit rate at 2" in table
    assert re.search(r"counts, from the last item +0\.7500 +0\.6250", table)
