"""Makes a command's options from the declarations of the training settings."""

from collections.abc import Iterator
from inspect import Parameter
from typing import Annotated, Any

import typer

from w2vcli.cli.option_groups import Command, with_group
from w2vcli.errors import UsageError
from w2vcli.training.choices import DECLARATIONS, MODELS, Choices, Declaration


def with_setting_options(command: Command) -> Command:
    """Shows Typer an option for each setting in place of the command's parameter `choices`."""
    return with_group(command, "choices", _setting_parameters(), _choices)


def _choices(**given: Any) -> Choices:
    models = [name for name in MODELS if given.pop(name)]
    if len(models) > 1:
        raise UsageError(f"--{models[0]} and --{models[1]} are different models; choose one")
    # A flag that was left out has its default, which is no choice.
    flags = (name for name, declaration in DECLARATIONS.items() if declaration.limits is None)
    left_out = {name: None for name in flags if given[name] == DECLARATIONS[name].default}
    return Choices(model=models[0] if models else None, **given | left_out)


def _setting_parameters() -> Iterator[Parameter]:
    """In the order of the help, where the choice of a model leads its panel."""
    first_of_panel = next(name for name, own in DECLARATIONS.items() if own.panel == "Model")
    for name, declaration in DECLARATIONS.items():
        if name == first_of_panel:
            yield from (_flag(model, False, "Model", help) for model, help in MODELS.items())
        if declaration.limits is None:
            yield _flag(name, bool(declaration.default), declaration.panel, declaration.help)
        else:
            yield _number(name, type(declaration.limits[0]), declaration)


def _flag(name: str, default: bool, panel: str, help: str) -> Parameter:
    dashed = name.replace("_", "-")
    spelling = f" /--no-{dashed}" if default else f"--{dashed}"  # Typer's "on/off", without "on"
    option = typer.Option(spelling, help=help, rich_help_panel=panel, show_default=False)
    return _parameter(name, default, Annotated[bool, option])


def _number(name: str, kind: Any, declaration: Declaration) -> Parameter:
    """Its default is only shown: the library fills it in, and so can tell what was given."""
    default = declaration.default
    shown = declaration.shown or (default is not None and str(default).removesuffix(".0"))
    panel = declaration.panel
    option = typer.Option(help=declaration.help, rich_help_panel=panel, show_default=shown)
    return _parameter(name, None, Annotated[kind | None, option])


def _parameter(name: str, default: object, annotation: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
