"""Gathers the commands, and turns every ending into an exit status."""

import importlib
import pkgutil
import sys
from collections import Counter
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

import w2vcli
from w2vcli.cli import commands
from w2vcli.cli.classic import TOOLS, run_tool
from w2vcli.cli.help_pages import MAX_WIDTH, use_own_help
from w2vcli.cli.plain_values import take_plain_values
from w2vcli.cli.streams import prepare_streams
from w2vcli.cli.terminal import discard_stdout, print_message
from w2vcli.errors import UsageError, W2VError
from w2vcli.system.signals import (
    Signalled,
    closed_pipe_as_signal,
    die_if_signalled,
    run_until_signalled,
)
from w2vcli.training.backends.mpi.launcher import abort_other_ranks


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with closed_pipe_as_signal():  # Typer would end with status 1, as if the job had failed
            return super().invoke(ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        take_plain_values(self, ctx)
        use_own_help(self)
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            take_plain_values(command, ctx)
            use_own_help(command)
            if not ctx.resilient_parsing:  # that is set during shell completion
                own = typer.Context(command, ctx, name, **command.context_settings)
                _refuse_repeats(command, own, rest)
        return name, command, rest


def _refuse_repeats(command: Any, context: Any, arguments: list[str]) -> None:
    """A second value for an option that takes one would silently replace the first."""
    *_, given = command.make_parser(context).parse_args(args=list(arguments))
    for option, times in Counter(given).items():
        if times > 1 and not (option.multiple or option.is_flag):
            context.fail(f"{'/'.join(option.opts)} takes one value, but is given {times} times")


def _print_version(wanted: bool) -> None:
    if wanted:
        from w2vcli.training.kernels.simd import chosen_kernels

        print(f"w2v {w2vcli.__version__} (SIMD: {chosen_kernels().name})")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            help="Show the version, and the CPU instructions in use.",
        ),
    ] = False,
) -> None:
    """Train, query, evaluate and convert word vectors. `w2v COMMAND --help` tells more."""


def build_app(first_argument: str | None = None) -> typer.Typer:
    """All the commands, or only the one being run, which starts sooner."""
    app = typer.Typer(
        cls=_Commands,
        callback=_root,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": MAX_WIDTH},
        epilog="Example: w2v train --corpus text8 --sg && w2v analogy king man woman",
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if first_argument in names:
        names = [first_argument]
    elif first_argument == "--version":
        names = []
    for name in names:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main() -> NoReturn:
    prepare_streams()
    try:
        status = run_until_signalled(lambda: run(sys.argv[1:]))
    except Exception:
        # Under MPI, a rank that crashed alone would wait for the others, and they for it.
        abort_other_ranks(1)
        raise
    if status:
        discard_stdout()
        abort_other_ranks(status)
    if "mpi4py.MPI" not in sys.modules:  # mpiexec would report a crash
        die_if_signalled(status)
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Runs one command line and returns its exit status."""
    try:
        match arguments:
            case ["classic", tool, *own] if tool in TOOLS:  # Typer's parser is slow to build
                with closed_pipe_as_signal():
                    run_tool(tool, own)
                return 0
        command = typer.main.get_command(build_app(arguments[0] if arguments else None))
        arguments = _one_path_an_option(arguments) or ["--help"]
        return command.main(arguments, "w2v", standalone_mode=False) or 0
    except Signalled as signalled:
        return signalled.status
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        hint = f"\nSee `{context.command_path} --help`." if context else ""
        return _fail(error.format_message() + hint, error.exit_code)
    except W2VError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        cause = error.strerror or str(error)
        return _fail(f"{error.filename}: {cause}" if error.filename else cause, 1)
    except MemoryError:
        return _fail("out of memory", 1)
    except RuntimeError as error:
        # Our own pools make do with fewer threads, but another library's may not.
        if "can't start new thread" not in str(error):
            raise
        return _fail("cannot start a thread; raise `ulimit -u`, or the limit on processes", 1)


def _one_path_an_option(arguments: list[str]) -> list[str]:
    """`--corpus A B` as `--corpus A --corpus B`, since Typer's options take one value each."""
    rewritten: list[str] = []
    in_corpus = False
    for index, argument in enumerate(arguments):
        if argument == "--":
            return rewritten + arguments[index:]
        if rewritten[-1:] == ["--corpus"]:
            in_corpus = True
        elif argument.startswith("-") and argument != "-":
            in_corpus = argument.startswith("--corpus=")
        elif in_corpus:
            rewritten.append("--corpus")
        rewritten.append(argument)
    return rewritten


def _fail(message: str, status: int) -> int:
    print_message(f"error: {message}")
    return status
