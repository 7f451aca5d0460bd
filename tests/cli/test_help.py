"""Help and shell completion."""

import re

import pytest
import typer

from w2vcli.cli.app import build_app, run

COMMANDS = typer.main.get_command(build_app()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_groups_every_option_and_gives_an_example(capsys, name):
    assert run([name, "--help"]) == 0
    page = capsys.readouterr().out
    assert f"Example: w2v {name} " in page
    assert not re.search(r"<(bool|str|int|float|list)|default: (\(|None|False)|\x1b", page)
    options = [param for param in COMMANDS[name].params if param.param_type_name == "option"]
    assert [option.name for option in options if not option.rich_help_panel] == []
    listed = " ".join(re.findall(r"^  (-\S+(?: --\S+)?)", page, re.MULTILINE)).replace(",", "")
    spellings = [one for option in options for one in option.opts + option.secondary_opts]
    assert sorted(listed.split()) == sorted([*spellings, "-h", "--help"])


def test_the_first_page_lists_every_command_once_and_train_first(capsys):
    assert run([]) == 0
    listed = re.findall(r"^  (\w+)", capsys.readouterr().out, re.MULTILINE)
    assert listed[:6] == ["train", "distance", "analogy", "compare", "recommend", "evaluate"]
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize(
    "shown",
    [
        "w2v train --corpus SRC... [OPTIONS]",
        "--dim N Numbers in a vector. [default: 100]",
        "--directed Walk only",
        "--tokenize whitespace|words Split",
    ],
)
def test_help_shows_what_to_type(capsys, shown):
    assert run(["train", "--help"]) == 0
    assert shown in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("typed", "expected"), [("w2v ana", "analogy"), ("w2v train --check", "--checkpoint")]
)
def test_bash_completes_commands_and_options(w2v, typed, expected):
    asking = {
        "_W2V_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }
    assert w2v(env=asking).stdout.split() == [expected]
