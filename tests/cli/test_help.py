"""Help and shell completion."""

import pytest
import typer

from w2vcli.cli.app import build_app, run

COMMANDS = typer.main.get_command(build_app()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_groups_every_option_and_gives_an_example(capsys, name):
    assert run([name, "--help"]) == 0
    assert f"Example: w2v {name} " in capsys.readouterr().out
    options = [param for param in COMMANDS[name].params if param.param_type_name == "option"]
    assert [option.name for option in options if not option.rich_help_panel] == []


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
