"""Flags and help that several commands share."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

import click

from exactprob.limits import Limits, set_limits
from exactprob.problems.catalog import Parameter


def examples(command: str, lines: Iterable[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  exactprob {command} {line}" for line in lines)


def at_most_once(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        raise click.UsageError(f"{option.name} is given twice; put it all in one flag.")
    return values[0] if values else None


def parameter_option(parameter: Parameter, metavar: str) -> click.Option:
    flags = [parameter.flag, *([f"-{parameter.name}"] if len(parameter.name) == 1 else [])]
    default = "" if parameter.default is None else f" [default: {parameter.default}]"
    return click.Option(
        [*flags, parameter.name],
        multiple=True,
        callback=at_most_once,
        metavar=metavar,
        help=f"{parameter.help}.{default}",
    )


def format_option(*formats: str) -> click.Option:
    return click.Option(
        ["--format", "output_format"],
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
    )


def standalone_option() -> click.Option:
    return click.Option(["--standalone"], is_flag=True, help="Write a whole LaTeX document.")


def chosen_format(options: dict[str, Any]) -> str:
    """Return the format, which --standalone alone makes LaTeX."""
    source = click.get_current_context().get_parameter_source("output_format")
    if not options["standalone"]:
        return str(options["output_format"])
    if options["output_format"] != "latex" and source is not click.core.ParameterSource.DEFAULT:
        raise click.UsageError("--standalone goes with --format latex only.")
    return "latex"


def limit_options() -> list[click.Option]:
    positive, defaults = click.FloatRange(0, min_open=True), Limits()
    return [
        click.Option(
            ["--max-seconds"],
            type=positive,
            metavar="S",
            help=f"Refuse a job estimated to take longer. [default: {defaults.seconds:g}]",
        ),
        click.Option(
            ["--max-memory"],
            type=positive,
            metavar="GB",
            help=f"Refuse a job estimated to need more. [default: {defaults.memory / 1e9:g}]",
        ),
    ]


def chosen_limits(options: dict[str, Any]) -> AbstractContextManager[object]:
    gigabytes = options["max_memory"]
    return set_limits(seconds=options["max_seconds"], memory=gigabytes and gigabytes * 1e9)
