"""Lays out `--help`. Typer's own pages show Python's types, and list commands as they come."""

import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import typer

MAIN_COMMANDS = "train", "distance", "analogy", "compare", "recommend", "evaluate"
MAX_WIDTH = 100

_FIRST_SECTIONS = "Arguments", "Groups", "Input", "Model"  # the rest come as they are declared
_WIDEST_NAME = 22  # a longer one gets a line of its own
_PLACEHOLDERS = {"<int>": "N", "<float>": "X"}

type _Entry = tuple[str, str, str]  # a section, a name and what it means


def use_own_help(command: Any) -> None:
    """`command` is what Typer has built from a function."""
    command.format_help = partial(_write_page, command)


def _write_page(command: Any, context: Any, formatter: Any) -> None:
    parameters = command.get_params(context)
    commands = getattr(command, "commands", {})
    usage = [_usage(one, context) for one in parameters if one.required or not _is_option(one)]
    if any(one.rich_help_panel for one in parameters):
        usage.append("[OPTIONS]")
    formatter.write_usage(context.command_path, "COMMAND ..." if commands else " ".join(usage))
    formatter.write_paragraph()
    formatter.write_text(command.help)
    _write_sections(formatter, _command_entries(commands))
    _write_sections(formatter, (_parameter_entry(one, context) for one in parameters))
    formatter.write(f"\n{command.epilog}")  # unwrapped, so that it can be pasted


def _write_sections(formatter: Any, entries: Iterable[_Entry]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {name: [] for name in _FIRST_SECTIONS}
    for section, name, meaning in entries:
        sections.setdefault(section, []).append((name, meaning))
    for section, rows in sections.items():
        if rows:
            formatter.write(f"\n{section}:\n")
            formatter.write("".join(_two_columns(rows, formatter.width)))


def _two_columns(rows: list[tuple[str, str]], width: int) -> Iterator[str]:
    """Typer's formatter would break a line inside a name such as `career-family`."""
    name_width = min(max(len(name) for name, _ in rows), _WIDEST_NAME)
    margin = "\n" + " " * (name_width + 4)
    for name, meaning in rows:
        lines = textwrap.wrap(meaning, width - name_width - 4, break_on_hyphens=False)
        gap = margin if len(name) > name_width else " " * (name_width - len(name) + 2)
        yield f"  {typer.style(name, bold=True)}{gap}{margin.join(lines)}\n"


def _command_entries(commands: dict[str, Any]) -> Iterator[_Entry]:
    main = [name for name in MAIN_COMMANDS if name in commands]
    yield from (("Main commands", name, _summary(commands[name])) for name in main)
    others = (one for name, one in commands.items() if name not in main)
    yield from sorted((one.rich_help_panel, one.name, _summary(one)) for one in others)


def _summary(command: Any) -> str:
    return str(command.help.partition("\n\n")[0])


def _parameter_entry(parameter: Any, context: Any) -> _Entry:
    shown, default = parameter.show_default, parameter.default
    if shown is True and default is not None and default is not False:
        shown = str(default)
    if parameter.envvar:
        shown = f"${parameter.envvar}, or {shown}"
    meaning = parameter.help + (f" [default: {shown}]" if isinstance(shown, str) else "")
    if not _is_option(parameter):
        return "Arguments", parameter.metavar.removesuffix("..."), meaning
    names = ", ".join(sorted(parameter.opts + parameter.secondary_opts, key=len))
    name = names if parameter.is_flag else f"{names} {_placeholder(parameter, context)}"
    return parameter.rich_help_panel or "General", name, meaning


def _usage(parameter: Any, context: Any) -> str:
    if _is_option(parameter):
        return f"{parameter.opts[0]} {_placeholder(parameter, context)}"
    return str(parameter.metavar if parameter.required else f"[{parameter.metavar}]")


def _placeholder(option: Any, context: Any) -> str:
    """What stands for the option's value."""
    if option.metavar:
        return str(option.metavar)
    kind = option.display_type(context)
    return _PLACEHOLDERS.get(kind) or str(kind).strip("<>")


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")
