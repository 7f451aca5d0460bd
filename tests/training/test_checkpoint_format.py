from pathlib import Path
from types import SimpleNamespace

import pytest

import w2vcli
from tests.support import topic_sentences
from w2vcli.training.checkpoint import load_checkpoint

FORMAT_1 = Path(__file__).parents[1] / "released" / "0.2.0" / "cbow.checkpoint"


def test_a_changed_format_number_is_damage():
    w2vcli.train(topic_sentences(), dim=8, checkpoint="new")
    for path, old, new in ((FORMAT_1, b"1", b"2"), (Path("new"), b"3", b"2")):
        key = b'"w2v.checkpoint":"'
        Path("changed").write_bytes(path.read_bytes().replace(key + old, key + new))
        with pytest.raises(w2vcli.W2VError, match="is damaged"):
            load_checkpoint("changed")


@pytest.mark.parametrize("state", ["{", "[]", '{"plan": {"recipe": {"colour": 1}}}'])
def test_a_state_that_makes_no_sense_is_damage_though_its_checksum_matches(monkeypatch, state):
    w2vcli.train(topic_sentences(), dim=8, checkpoint="new")
    checkpoint = load_checkpoint("new")
    monkeypatch.setattr("w2vcli.training.checkpoint._checksum", lambda *_: "0")
    with monkeypatch.context() as patch:
        patch.setattr("w2vcli.training.checkpoint.json", SimpleNamespace(dumps=lambda _: state))
        checkpoint.save("changed")
    with pytest.raises(w2vcli.W2VError, match="not of format 3"):
        load_checkpoint("changed")
