"""Converts the plainest values of a command line without Typer's validator.

That is pydantic, whose import is a third of a small query. Any other value, and so every error,
is still left to Typer.
"""

from collections.abc import Callable
from functools import partial
from inspect import signature
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

_MAX_DIGITS = 18


def take_plain_values(command: Any, context: Any) -> None:
    """`command` is what Typer has built from a function."""
    declared = signature(command.callback).parameters
    for parameter in command.get_params(context):
        annotation = declared[parameter.name].annotation if parameter.name in declared else None
        parameter.process_value = partial(_process, parameter, annotation, parameter.process_value)


def _process(
    parameter: Any, annotation: Any, validate: Callable[..., Any], context: Any, value: Any
) -> Any:
    if value is parameter.default and not parameter.required:
        return value  # a callback, such as that of --help, does nothing unless it is given
    is_ours = get_origin(annotation) is Annotated and not parameter.callback
    plain = _plain_value(value, *get_args(annotation)) if is_ours else None
    return validate(context, value) if plain is None else plain


def _plain_value(value: Any, kind: Any, declaration: Any) -> Any:
    """None if Typer must look at it."""
    if NoneType in get_args(kind):
        kind = get_args(kind)[0]
    if kind is str and isinstance(value, str):
        return value
    if kind == list[str] and value:
        return list(value)
    if get_origin(kind) is Literal and value in get_args(kind):
        return value
    if kind is int and _is_allowed_count(value, declaration):
        return int(value)
    return None


def _is_allowed_count(value: Any, declaration: Any) -> bool:
    if not (isinstance(value, str) and value.isdecimal() and value.isascii()):
        return False
    if len(value) > _MAX_DIGITS:
        return False
    is_too_small = declaration.min is not None and int(value) < declaration.min
    is_too_large = declaration.max is not None and int(value) > declaration.max
    return not (is_too_small or is_too_large)
