"""Makes a command's options from the declarations of the training settings."""

from collections.abc import Callable, Iterator
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from w2vcli.errors import UsageError
from w2vcli.training.settings import DECLARATIONS, MODELS, Declaration, Settings, make_settings


def with_setting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer an option for each setting in place of the command's parameter `settings`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        models = [name for name in MODELS if arguments.pop(name)]
        if len(models) > 1:
            raise UsageError(f"--{models[0]} and --{models[1]} are different models; choose one")
        given = {name: arguments.pop(name) for name in DECLARATIONS}
        settings = make_settings(model=models[0] if models else None, **given)
        command(settings=settings, **arguments)

    parameters: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        parameters += _setting_parameters() if parameter.name == "settings" else [parameter]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _setting_parameters() -> Iterator[Parameter]:
    """In the order of the help, where the choice of a model leads its panel."""
    first_of_panel = next(name for name, own in DECLARATIONS.items() if own.panel == "Model")
    for name, declaration in DECLARATIONS.items():
        if name == first_of_panel:
            yield from (_flag(model, False, "Model", help) for model, help in MODELS.items())
        if declaration.limits is None:
            yield _flag(name, getattr(Settings, name), declaration.panel, declaration.help)
        else:
            yield _number(name, type(declaration.limits[0]), declaration)


def _flag(name: str, default: bool, panel: str, help: str) -> Parameter:
    dashed = name.replace("_", "-")
    spelling = f" /--no-{dashed}" if default else f"--{dashed}"  # Typer's "on/off", without "on"
    option = typer.Option(spelling, help=help, rich_help_panel=panel, show_default=False)
    return _parameter(name, default, Annotated[bool, option])


def _number(name: str, kind: Any, declaration: Declaration) -> Parameter:
    """Its default is only shown: the library fills it in, and so can tell what was given."""
    default = getattr(Settings, name)
    shown = declaration.shown or (default is not None and str(default).removesuffix(".0"))
    panel = declaration.panel
    option = typer.Option(help=declaration.help, rich_help_panel=panel, show_default=shown)
    return _parameter(name, None, Annotated[kind | None, option])


def _parameter(name: str, default: object, annotation: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
