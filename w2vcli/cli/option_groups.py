"""Options that a command receives as one value, and the group that says how to read a corpus."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from w2vcli.cli import options

if TYPE_CHECKING:
    from w2vcli.corpus.graphs.options import GraphOptions
    from w2vcli.corpus.tokens import TextOptions

Command = Callable[..., None]


def with_group(
    command: Command, name: str, members: Iterable[Parameter], combine: Callable[..., object]
) -> Command:
    """Shows Typer `members` in place of the parameter `name`, which gets what they `combine` to."""
    members = list(members)

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {member.name: arguments.pop(member.name) for member in members}
        command(**{name: combine(**given)}, **arguments)

    parameters: list[Parameter] = []
    for parameter in signature(command).parameters.values():
        parameters += members if parameter.name == name else [parameter]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def with_reading_options(command: Command) -> Command:
    """For a command with the keyword-only parameter `reading`."""
    return with_group(command, "reading", _keywords(_reading), _reading)


def with_reading_and_graph_options(command: Command) -> Command:
    members = [*_keywords(_reading), *_keywords(_reading_of_graph)]
    return with_group(command, "reading", members, _reading_of_graph)


def _keywords(function: Callable[..., object]) -> list[Parameter]:
    parameters = signature(function).parameters.values()
    return [parameter for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY]


def _reading_of_graph(
    *,
    graph: options.Graph = False,
    directed: options.Directed = False,
    weight: options.Weight = None,
    walks: options.Walks = None,
    walk_length: options.WalkLength = None,
    p: options.P = None,
    q: options.Q = None,
    **others: Any,
) -> "TextOptions":
    from w2vcli.corpus.graphs.options import graph_options

    walking = graph_options(
        graph, directed=directed, weight=weight, walks=walks, walk_length=walk_length, p=p, q=q
    )
    return _reading(walking, **others)


def _reading(
    graph: "GraphOptions | None" = None,
    *,
    include: options.Include = None,
    text: options.Text = None,
    session: options.Session = None,
    item: options.Item = None,
    time: options.Time = None,
    no_header: options.NoHeader = False,
    sql: options.Sql = None,
    lowercase: options.Lowercase = False,
    tokenize: options.Tokenize = "whitespace",
    unit: options.Unit = None,
    encoding: options.Encoding = "utf-8",
) -> "TextOptions":
    from w2vcli.corpus.tokens import TextOptions

    return TextOptions(
        lowercase=lowercase,
        tokenize=tokenize,
        encoding=encoding,
        text=text,
        session=session,
        item=item,
        time=time,
        include=include or (),
        no_header=no_header,
        sql=sql,
        graph=graph,
        unit=unit,
    )
