"""What a small job imports, and the values that are converted without Typer's validator."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

import pytest
import typer

import w2vcli
from w2vcli.cli.plain_values import take_plain_values

SLOW = {"pydantic", "rich", "xopen", "requests", "duckdb", "scipy", "sklearn", "matplotlib"}
NOT_FOR_A_QUERY = SLOW | {
    "concurrent.futures",
    "numpy.ma",
    "numpy.random",
    "threadpoolctl",
    "w2vcli.analysis",
    "w2vcli.corpus",
    "w2vcli.training.choices",
}


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("distance -i v.bin a --top 1", NOT_FOR_A_QUERY),
        ("distance -i v.bin a --among list.txt", NOT_FOR_A_QUERY),
        ("analogy -i v.bin a b c --method mul --json", NOT_FOR_A_QUERY),
        ("classic distance v.bin", NOT_FOR_A_QUERY),
        ("train --corpus list.txt --min-count 1 --dim 4 --epochs 1", SLOW),
        ("train --help", SLOW | {"numpy"}),
        ("--version", SLOW | {"numpy", "w2vcli.cli.commands.train"}),
    ],
)
def test_a_small_job_imports_nothing_slow(tmp_path, line, unwanted):
    w2vcli.Vectors(list("abcd"), [[1, 0], [1, 1], [0, 1], [2, 1]]).save(tmp_path / "v.bin")
    (tmp_path / "list.txt").write_text("b\nc\n" + "a b c d\n" * 50)
    script = """if True:
        import sys
        from w2vcli.cli.app import run
        status = run(sys.argv[1:])
        open("modules.txt", "w").write(" ".join(sys.modules))
        sys.exit(status)"""
    command = [sys.executable, "-c", script, *line.split()]
    subprocess.run(command, input=b"a\nEXIT\n", cwd=tmp_path, check=True)
    assert unwanted.intersection(Path(tmp_path, "modules.txt").read_text().split()) == set()


def every_kind(
    needed: Annotated[str, typer.Argument()],
    rest: Annotated[list[str] | None, typer.Argument()] = None,
    text: Annotated[str, typer.Option()] = "x",
    many: Annotated[list[str] | None, typer.Option()] = None,
    count: Annotated[int, typer.Option(min=1, max=20)] = 5,
    free: Annotated[int | None, typer.Option()] = None,
    ratio: Annotated[float | None, typer.Option()] = None,
    choice: Annotated[Literal["add", "mul"] | None, typer.Option()] = None,
    flag: Annotated[bool, typer.Option()] = True,
):
    return locals()


def outcome(arguments, plain):
    app = typer.Typer()
    app.command()(every_kind)
    command = typer.main.get_command(app)
    if plain:
        take_plain_values(command, typer.Context(command))
    try:
        return repr(command.main(arguments, "w2v", standalone_mode=False))
    except typer.TyperException as error:
        return error.format_message()


@pytest.mark.parametrize("option", ["text", "many", "count", "free", "ratio", "choice"])
def test_a_value_or_its_error_is_what_typer_alone_gives(option):
    values = ["", "0", "1", "007", "20", "21", "-1", "1.0", " 3", "1_0", "٣", "²", "9" * 5000]
    for value in [*values, "add", "ADD", "x", "cut\udcd0"]:
        arguments = [f"--{option}={value}", "--", value, value]
        assert outcome(arguments, plain=True) == outcome(arguments, plain=False)


@pytest.mark.parametrize("arguments", [[], ["a"], ["a", "--no-flag"], ["a", "--flag"]])
def test_what_is_left_out_is_what_typer_alone_gives(arguments):
    assert outcome(arguments, plain=True) == outcome(arguments, plain=False)
