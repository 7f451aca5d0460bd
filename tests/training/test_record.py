"""What a model remembers, and how an update follows it."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import w2vcli
from tests.gensim_bridge import load_facebook_vectors
from tests.support import topic_purity, topic_sentences, write_lines
from w2vcli.cli.app import run

OLD = topic_sentences(600)
# Only topic 0 goes on, and it gains two words.
NEW = [[*tokens[:4], "t0wfresh", *tokens[4:], "t0wnovel"] for tokens in OLD if "t0" in tokens[0]]
OPTIONS = {"dim": 16, "threads": 1}


def train(*arguments):
    assert run(["train", "--quiet", "--threads", "1", *arguments]) == 0


def info(path, capsys):
    assert run(["info", "--json", path]) == 0
    return json.loads(capsys.readouterr().out)


def test_info_shows_how_a_model_and_its_checkpoint_were_made(capsys):
    options = "--dim 8 --sg --epochs 2 --lowercase --checkpoint state -o a.safetensors"
    train("--corpus", write_lines("old", OLD), *options.split())
    model, checkpoint = info("a.safetensors", capsys), info("state", capsys)
    for facts in model, checkpoint:
        assert (facts["lowercase"], facts["tokenize"], facts["words"]) == (True, "whitespace", 80)
        assert facts["tokens"] == sum(map(len, OLD))
        assert facts["settings"]["model"] == "sg" and facts["settings"]["alpha"] > 0
    assert model["corpus_hash"] == checkpoint["corpus_hash"]
    assert (model["version"], model["tables"]) == (w2vcli.__version__, True)
    assert (checkpoint["finished"], checkpoint["epochs_done"]) == (True, 2)
    assert run(["info", "a.safetensors"]) == 0
    assert "settings.epochs\t2\n" in capsys.readouterr().out


def test_an_update_follows_its_parent(capsys):
    options = "--dim 8 --sg --window 3 --lowercase --tokenize words -o a.safetensors"
    train("--corpus", write_lines("old", OLD), *options.split())
    shouted = write_lines("new", [[f"{word.upper()}!" for word in tokens] for tokens in NEW])
    train("--corpus", shouted, "--init-from", "a.safetensors", "-o", "b.safetensors")
    train("--corpus", shouted, "--init-from", "b.safetensors", "-o", "c.safetensors")
    last = w2vcli.load("c.safetensors")
    counts = Counter(word for tokens in OLD + NEW + NEW for word in tokens)
    assert dict(zip(last.words, last.counts.tolist(), strict=True)) == counts
    facts = info("c.safetensors", capsys)
    assert (facts["settings"]["model"], facts["settings"]["window"]) == ("sg", 3)
    assert facts["parent_hash"] == hashlib.sha256(Path("b.safetensors").read_bytes()).hexdigest()
    before, after = load_file("a.safetensors"), load_file("c.safetensors")
    absent = np.flatnonzero([not word.startswith("t0") for word in last.words])
    for table in "weight", "input":  # absent words are still drawn as negatives
        np.testing.assert_array_equal(after[table][absent], before[table][absent])
        assert (after[table][:80] != before[table]).any(axis=1).sum() == 10


def test_vectors_are_updated_as_their_file_would_be():
    old = w2vcli.train(OLD, model="sg", **OPTIONS)
    old.save("a.safetensors")
    w2vcli.train(NEW, init_from=old, threads=1).save("b.safetensors")
    w2vcli.train(NEW, init_from="a.safetensors", threads=1).save("c.safetensors")
    assert Path("b.safetensors").read_bytes() == Path("c.safetensors").read_bytes()
    np.testing.assert_array_equal(old.matrix, load_file("a.safetensors")["weight"])


def test_guessed_counts_are_not_passed_off_as_true():
    w2vcli.train(OLD, **OPTIONS).save("a.bin")
    assert w2vcli.train(NEW, init_from="a.bin", threads=1).counts is None


def test_a_reading_that_the_parent_lacks_gets_a_warning():
    with pytest.warns(match="trained without lowercase=True"):
        w2vcli.train(NEW, init_from=w2vcli.train(OLD, **OPTIONS), lowercase=True)


@pytest.mark.parametrize("name", ["a.safetensors", "a.bin"])
@pytest.mark.parametrize("options", [{"model": "sg"}, {"model": "cbow"}, {"hs": True}])
def test_a_subword_model_is_updated(name, options):
    old = w2vcli.train(OLD, subwords=True, **options, **OPTIONS)
    old.save(name)
    asked = options | {"subwords": True} if name == "a.bin" else {}
    new = w2vcli.train(NEW, init_from=name, threads=1, **asked)
    assert new.words == [*old.words, "t0wfresh", "t0wnovel"]
    assert topic_purity(new) > 0.95
    assert new.neighbours("t0wfreshly")[0].word.startswith("t0")
    np.testing.assert_allclose(new["t3w3"], old["t3w3"], atol=1e-6)
    assert not np.allclose(new["t0w3"], old["t0w3"], atol=1e-4)
    new.save("b.bin")
    theirs = load_facebook_vectors("b.bin")
    for word in "t0wfresh", "t0wfreshly", "t3w3":
        np.testing.assert_allclose(theirs[word], new[word], atol=1e-5)


def test_a_subword_update_needs_no_new_word():
    old = w2vcli.train(OLD, model="sg", subwords=True, **OPTIONS)
    assert w2vcli.train(OLD, init_from=old, threads=1).words == old.words


def test_an_update_cannot_make_or_rehash_subwords():
    with pytest.raises(w2vcli.W2VError, match="has no subwords to update"):
        w2vcli.train(NEW, init_from=w2vcli.train(OLD, **OPTIONS), subwords=True)
    old = w2vcli.train(OLD, subwords=True, **OPTIONS)
    with pytest.raises(w2vcli.W2VError, match="buckets is 7, but init_from has 10000"):
        w2vcli.train(NEW, init_from=old, subwords=True, buckets=7)


def test_the_default_buckets_follow_the_vocabulary():
    sentences = topic_sentences(600, topics=50)
    vectors = w2vcli.train(sentences, subwords=True, min_count=1, **OPTIONS)
    assert vectors.subwords.buckets == 32 * len(vectors) > 10_000


def test_a_callback_hears_each_epoch():
    epochs = []
    w2vcli.train(OLD, epochs=3, on_epoch=epochs.append, **OPTIONS)
    assert [(epoch.epoch, epoch.epochs) for epoch in epochs] == [(1, 3), (2, 3), (3, 3)]
    assert epochs[-1].loss < epochs[0].loss


def test_an_event_log_has_defaults_of_its_own_and_hands_them_on():
    events = [f"{n},{item}\n" for n, items in enumerate([*OLD, ["t1w1", "rare"]]) for item in items]
    Path("log.csv").write_text("user,sku\n" + "".join(events))
    old = w2vcli.train("log.csv", session="user", item="sku", window=4, **OPTIONS)
    new = w2vcli.train([*NEW, ["t0w1", "rarer"]], init_from=old, threads=1)
    expected = {"model": "sg", "window": 4, "negative": 10, "sample": 0, "epochs": 50}
    for model in old, new:
        assert {name: model.record.settings[name] for name in expected} == expected
    assert {"rare", "rarer"} <= set(new.words)
