"""A setting is declared once, and every front end names it in its own way."""

import os
from dataclasses import fields
from inspect import signature

import pytest
import typer

import w2vcli
from tests.support import topic_sentences, write_lines
from w2vcli.cli import setting_options
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.files import room
from w2vcli.training.choices import DECLARATIONS, Choices
from w2vcli.training.plan import Plan


def test_every_choice_has_a_field_in_the_plan_and_a_keyword_in_python():
    assert DECLARATIONS.keys() <= {field.name for field in fields(Plan)}
    assert DECLARATIONS.keys() <= signature(w2vcli.train).parameters.keys()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"min_n": 2}, "min_n applies only with subwords=True"),
        ({"model": "glove", "hs": True}, "hs does not apply to model='glove'"),
        ({"x_max": 3}, "x_max applies only with model='glove'"),
        ({"min_count": 9_999}, "reaches min_count=9999;"),
        ({"hs": "false"}, "hs must be True or False, not 'false'"),
        ({"threads": 0}, "threads must be"),
        ({"resume": True}, "resume=True needs checkpoint"),
        ({"tokenize": "letters"}, "tokenize must be"),
        ({"device": "cuda", "model": "glove"}, "device='cuda' trains .* not model='glove'"),
    ],
)
def test_pythons_errors_name_its_keywords(keywords, message):
    with pytest.raises(W2VError, match=message) as raised:
        w2vcli.train([["a", "b"]] * 9, **keywords)
    assert "--" not in str(raised.value)


def test_an_option_that_an_event_log_would_ignore_is_refused(capsys):
    write_lines("log.csv", [["user,item"], ["1,tent"], ["1,stove"]])
    command = "train --corpus log.csv --session user --item item --no-positions -o out.bin"
    assert run(command.split()) == 2
    assert "--no-positions applies only with --cbow" in capsys.readouterr().err


def test_a_default_is_not_taken_for_a_choice_when_a_run_resumes():
    lines, saved = topic_sentences(50), {"checkpoint": "state", "resume": True, "dim": 8}
    assert w2vcli.train(lines, epochs=5, **saved).record.settings["epochs"] == 5
    assert w2vcli.train(lines, **saved).record.settings["epochs"] == 15


OTHER_VALUES = {
    **{"min_count": 12, "max_vocab": 50, "min_n": 2, "max_n": 4, "buckets": 50, "dim": 9},
    **{"window": 2, "negative": 2, "ns_exponent": 0, "sample": 1e-3, "x_max": 2, "epochs": 2},
    **{"alpha": 0.01, "seed": 1, "positions": False, "subwords": True, "hs": True},
}


@pytest.mark.parametrize("name", sorted(DECLARATIONS.keys() - {"repeatable"}))
def test_every_choice_changes_the_vectors(name):
    needs = {"model": "glove"} if name == "x_max" else {}
    needs |= {"subwords": True} if name in ("min_n", "max_n", "buckets") else {}
    lines, usual = topic_sentences(100), {"dim": 8, "threads": 1} | needs
    changed = usual | {name: OTHER_VALUES[name]}
    first, second = (w2vcli.train(lines, **options).matrix for options in (usual, changed))
    assert first.tobytes() != second.tobytes()


@pytest.mark.parametrize("flag", [{"hs": True}, {"positions": False}, {"subwords": True}], ids=str)
def test_a_parents_flag_is_inherited_unless_python_says_otherwise(flag):
    ((name, value),) = flag.items()
    lines = topic_sentences(100)
    parent = w2vcli.train(lines, dim=8, **flag)
    assert w2vcli.train(lines, init_from=parent).record.settings[name] is value
    own = w2vcli.train(lines, init_from=parent, **{name: not value})
    assert own.record.settings[name] is not value


def test_a_flag_at_its_default_suits_any_model():
    vectors = w2vcli.train(topic_sentences(100), model="glove", hs=False, positions=True)
    assert vectors.record.settings["model"] == "glove"


def test_a_file_named_like_an_option_keeps_its_name(capsys):
    write_lines("my --dim text", [["a", "b"]])
    assert run(["classic", "word2vec", "-train", "my --dim text", "-output", "out"]) == 1
    assert "my --dim text (2 tokens) reaches -min-count 5" in capsys.readouterr().err


def test_a_flag_is_chosen_only_when_it_leaves_its_default():
    seen, app = [], typer.Typer()

    @app.command()
    @setting_options.with_setting_options
    def command(*, choices: Choices) -> None:
        seen.append(choices.given())

    for arguments in ([], ["--no-positions"], ["--hs"]):
        app(arguments, standalone_mode=False)
    assert seen == [{}, {"positions": False}, {"hs": True}]


def test_the_classic_tool_finds_a_full_disk_before_it_trains(monkeypatch, capsys):
    write_lines("text", topic_sentences(50))
    monkeypatch.setattr(room, "free_bytes", lambda _: 0)
    assert run(["classic", "word2vec", "-train", "text", "-output", "out", "-size", "5000"]) == 1
    out, err = capsys.readouterr()
    assert "no space" in err
    assert "Alpha" not in out
    assert os.listdir() == ["text"]
