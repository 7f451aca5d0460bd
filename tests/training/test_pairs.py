"""The pairs of an event log: their counts, what they recommend, and their way through files."""

import pickle
import random
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import w2vcli
from tests.support import topic_sentences
from w2vcli.cli.app import run
from w2vcli.training.pairs import counting
from w2vcli.vectors.pairs import OFFSETS

SESSIONS = topic_sentences(300, topics=4, words=12, lengths=(2, 14))
COLUMNS = ["--session", "user", "--item", "sku"]


def write_log(sessions, path="log.csv"):
    events = [f"{number:06},{item}\n" for number, items in enumerate(sessions) for item in items]
    Path(path).write_text("user,sku\n" + "".join(events))
    return path


def train(sessions, **options):
    return w2vcli.train(write_log(sessions), session="user", item="sku", **{"threads": 1} | options)


def quick(sessions=SESSIONS, **options):
    return train(sessions, dim=8, epochs=5, **options)


def stored(model):
    pairs, words = model.record.pairs, model.words
    return {
        (words[row], words[pairs.partners[row, slot]]): pairs.counts[row, slot]
        for row, slot in np.argwhere(pairs.counts)
    }


def counted(sessions, model):
    """With the model's weights. A session counts a pair once, at the greatest."""
    counts = Counter()
    for session in sessions:
        items = [item for item, _ in groupby(session)]
        own = Counter()
        for place, item in enumerate(items):
            for offset, weight in zip(OFFSETS, model.record.pairs.profile.weights, strict=True):
                if 0 <= place + offset < len(items):
                    own |= Counter({(item, items[place + offset]): float(weight)})
        counts += own
    return counts


def offered(model, *items, **options):
    return [item for item, _ in model.recommend(*items, **options)]


@pytest.mark.parametrize(("threads", "stretch"), [(1, 1 << 20), (5, 1 << 20), (2, 100)])
def test_every_pair_within_reach_is_counted(threads, stretch, monkeypatch):
    monkeypatch.setattr(counting, "STRETCH_EVENTS", stretch)
    model = quick(threads=threads)
    assert stored(model) == pytest.approx(counted(SESSIONS, model), rel=1e-5)


def test_an_item_keeps_its_strongest_partners(monkeypatch):
    monkeypatch.setattr(counting, "PARTNERS", 5)
    model = quick()
    every, kept = counted(SESSIONS, model), stored(model)
    for item in model.words:
        strongest = sorted(count for (a, _), count in every.items() if a == item)[-5:]
        assert sorted(count for (a, _), count in kept.items() if a == item) == pytest.approx(
            strongest
        )


def test_a_longer_log_makes_no_larger_model():
    quick().save("short.safetensors")
    quick(SESSIONS * 10).save("long.safetensors")
    sizes = [Path(f"{name}.safetensors").stat().st_size for name in ("short", "long")]
    assert sizes[1] == pytest.approx(sizes[0], abs=16)


def test_an_update_adds_to_the_counts_and_offers_a_new_item():
    old, tonight = quick(), [["t0w1", "hammock"], ["t1w1", "t1w2", "t1w3"]]
    new = train(tonight, init_from=old)
    assert stored(new) == pytest.approx(Counter(stored(old)) + counted(tonight, new), rel=1e-5)
    assert offered(new, "hammock")[0] == "t0w1"
    assert "hammock" in offered(new, "t0w1", top=13)  # its topic has 11 others


def test_an_update_of_a_model_with_no_pairs_says_so_and_still_recommends():
    old = w2vcli.train(SESSIONS, model="sg", dim=8, threads=1)
    with pytest.warns(match="no counts of pairs"):
        new = train(SESSIONS[:20], init_from=old)
    assert new.record.pairs is None
    assert offered(new, "t0w1")[0].startswith("t0")


@pytest.mark.parametrize("times", [1, 2, 20])
def test_a_fixed_successor_comes_first_however_small_the_log(times):
    chains = [[f"p{chain}.{place}" for place in range(4)] for chain in range(100)] * times
    model = train(chains)
    scores = w2vcli.evaluate(model, sessions=chains, top=1)
    assert (scores["score"], scores["history_score"]) == (1, 1)
    for item, (nearest,) in zip(model.words, model.search(model.words, top=1), strict=True):
        assert nearest.word.split(".")[0] == item.split(".")[0]


def test_a_series_is_offered_in_its_order():
    model = train([[f"e{n}" for n in range(user % 20, user % 20 + 6)] for user in range(200)])
    assert [offered(model, f"e{n}")[0] for n in range(24)] == [f"e{n}" for n in range(1, 25)]


@pytest.mark.parametrize("key", [int, lambda item: item[::-1]], ids=["by id", "by a name"])
def test_sorted_baskets_recommend_as_well_as_unsorted_ones(key):
    rng = random.Random(0)
    baskets = [
        [str(item) for item in rng.sample(range(rng.randrange(8), 160, 8), 5)] for _ in range(1500)
    ]
    models = train(baskets[300:]), train([sorted(basket, key=key) for basket in baskets[300:]])
    unsorted, in_order = (w2vcli.evaluate(m, sessions=baskets[:300])["score"] for m in models)
    assert in_order > 0.9 * unsorted > 0.4
    assert models[1].record.pairs.profile.weights[OFFSETS.index(-1)] > 0.5


def test_own_items_are_answers_only_on_request(capsys):
    visits = [[f"home{n}", f"page{n}.{page}", f"home{n}"] for n in range(30) for page in range(4)]
    model = train(visits)
    assert "home3" not in offered(model, "home3", "page3.1")
    assert offered(model, "home3", "page3.1", include_inputs=True)[0] == "home3"
    model.save("m.safetensors")
    assert run(["recommend", "-i", "m.safetensors", "--include-inputs", "home3", "page3.1"]) == 0
    assert capsys.readouterr().out.startswith("home3\t")
    assert w2vcli.evaluate(model, sessions=visits)["history_score"] == 0.5
    assert w2vcli.evaluate(model, sessions=visits, include_inputs=True)["history_score"] == 1


def test_a_return_is_expected_only_in_a_log_that_has_returns():
    straight = [[f"a{n % 30}", f"b{n % 7}", f"c{n % 11}"] for n in range(600)]
    returning = [[*session, session[0]] for session in straight]
    for sessions, is_expected in (straight, False), (returning, True):
        model = train([*sessions, ["rare", "b0"]])
        found = dict(model.recommend("rare", "b0", include_inputs=True, top=100))
        assert (found["rare"] > found["c0"]) == is_expected


@pytest.mark.parametrize("among", [None, range(0, 48, 3)])
def test_the_answers_are_the_best_by_the_whole_formula(among):
    model, rng = quick(), np.random.default_rng(0)
    record, words = model.record, model.words
    profile, products = record.pairs.profile, record.tables.input @ record.tables.target.T
    pairs = stored(model)
    counts = np.array([[pairs.get((a, b), 0.0) for b in words] for a in words])
    shares = counts / (counts.sum(axis=1, keepdims=True) + 50) / (1 + record.counts / 20) ** 0.3
    popularity = 0.25 * (1 - profile.predictability) * np.log(record.counts)
    sessions = [rng.integers(0, 48, rng.integers(1, 20)) for _ in range(100)]
    stock = among and [words[row] for row in among]
    found = model.recommend_each([[words[row] for row in s] for s in sessions], top=5, among=stock)
    for session, answers in zip(sessions, found, strict=True):
        weights = profile.age_weights[: len(session)][::-1]
        product, share = (
            np.average(table[session], axis=0, weights=weights)
            for table in ((products + products.T) / 2, shares)
        )
        scores = 0.4 * profile.predictability * product + popularity + np.log1p(share / 0.001)
        best = sorted(set(among or range(48)) - set(session), key=lambda row: -scores[row])[:5]
        assert answers == [(words[row], pytest.approx(scores[row], abs=1e-4)) for row in best]


@pytest.mark.parametrize("options", [{"model": "cbow"}, {"model": "glove"}, {"hs": True}])
def test_any_model_of_an_event_log_recommends(options):
    assert all(item.startswith("t2") for item in offered(train(SESSIONS, **options), "t2w3"))


def test_files_keep_the_pairs():
    options = ["--dim", "8", "--checkpoint", "state", "-o", "m.safetensors", "--quiet"]
    assert run(["train", "--corpus", write_log(SESSIONS), *COLUMNS, *options]) == 0
    model = w2vcli.load("m.safetensors")
    quick(seed=1).save("other.bin")
    assert run(["convert", "m.safetensors", "half.safetensors", "--dtype", "float16"]) == 0
    assert run(["align", "m.safetensors", "other.bin", "-o", "turned.safetensors"]) == 0
    for copy in "half", "turned":
        assert stored(w2vcli.load(f"{copy}.safetensors")) == stored(model)
    assert offered(w2vcli.load("turned.safetensors"), "t0w1") == offered(model, "t0w1")
    assert pickle.loads(pickle.dumps(model)).recommend("t0w1") == model.recommend("t0w1")
    updates = [train(SESSIONS[:9], init_from=parent) for parent in ("state", model)]
    assert stored(updates[0]) == stored(updates[1])

    assert run(["convert", "m.safetensors", "few.safetensors", "--limit", "20"]) == 0
    few = w2vcli.load("few.safetensors")
    assert stored(few) == {
        (a, b): n for (a, b), n in stored(model).items() if a in few and b in few
    }


def save_changed(tensor, place, value):
    quick().save("sound.safetensors")
    tensors = load_file("sound.safetensors")
    tensors[tensor][place] = value
    with safe_open("sound.safetensors", "np") as file:
        save_file(tensors, "m.safetensors", file.metadata())


@pytest.mark.parametrize(
    ("tensor", "value"), [("counts", np.nan), ("counts", -1), ("partners", 48), ("partners", -1)]
)
def test_a_damaged_row_is_named_and_can_be_dropped(tensor, value, capsys):
    save_changed(f"pairs.{tensor}", (5, 2), value)
    word = w2vcli.load("m.safetensors").words[5]
    update = ["train", "--corpus", "log.csv", *COLUMNS, "-o", "new.safetensors", "--init-from"]
    for command in ["info"], ["recommend", word, "-i"], update:
        assert run([*command, "m.safetensors"]) == 1
        assert f"row 6 ('{word}') of `pairs` is damaged" in "".join(capsys.readouterr())
    assert run(["convert", "m.safetensors", "mended.safetensors", "--repair"]) == 0
    assert run(["info", "mended.safetensors"]) == 0
    assert len(w2vcli.load("mended.safetensors")) == 47


def test_a_damaged_profile_is_refused():
    save_changed("pairs.profile", (0, 0), np.nan)
    with pytest.raises(w2vcli.W2VError, match="pairs"):
        w2vcli.load("m.safetensors")


def test_an_output_that_cannot_recommend_is_pointed_out_before_training(capsys):
    assert run(["train", "--corpus", write_log(SESSIONS), *COLUMNS, "--epochs", "5"]) == 0
    assert "--output items.safetensors" in capsys.readouterr().err.splitlines()[0]
