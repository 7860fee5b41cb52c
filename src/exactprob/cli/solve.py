"""The commands that answer one problem."""

import re
from typing import Any

import click

from exactprob.cli import options as shared
from exactprob.cli.pictures import plot_option, save_plot
from exactprob.problems.catalog import Interface, Parameter


def problem_command(interface: Interface) -> click.Command:
    def run(**options: Any) -> None:
        arguments, output_format = _arguments(interface, options), shared.chosen_format(options)
        from exactprob.cli.answers import Answer

        with shared.chosen_limits(options):
            answer = Answer(interface, interface.load()(**arguments), options)
            written = answer.written(output_format)
            if options["plot"] is not None:
                save_plot(options["plot"], answer.draw)
        click.echo(written)

    usage = " ".join(f"[{parameter.name.upper()}]" for parameter in interface.positional)
    flags: list[click.Parameter] = [click.Argument(["values"], nargs=-1, metavar=usage)]
    for parameter in interface.parameters:
        flags.append(shared.parameter_option(parameter, "VALUE"))
        flags += [
            click.Option(
                [other.flag],
                nargs=len(other.words),
                multiple=True,
                callback=shared.at_most_once,
                metavar=" ".join(other.words),
                help=f"{other.help}.",
            )
            for other in parameter.alternatives
        ]
    return click.Command(
        interface.command,
        callback=run,
        params=[*flags, *_output_options(interface), *shared.limit_options()],
        help=f"{interface.summary}\n\nGive values in order or by flag. A name is a symbol.",
        short_help=interface.summary.split(". ")[0] + ".",
        epilog=shared.examples(interface.command, interface.examples),
        # So that -1 reaches the problem, whose message says what is wrong with it.
        context_settings={"ignore_unknown_options": True},
    )


def _output_options(interface: Interface) -> list[click.Option]:
    distributions = [name.replace("_", "-") for name in interface.distributions]
    return [
        click.Option(
            ["--digits"],
            type=click.IntRange(1),
            metavar="N",
            help="Give N right digits, even where the fraction is out of reach.",
        ),
        click.Option(["--method"], metavar="NAME", help="Use this algorithm."),
        click.Option(
            ["--formula"], is_flag=False, flag_value="", metavar="[FORM]", help="Show the formula."
        ),
        click.Option(["--derivation"], is_flag=True, help="Show the steps to the answer."),
        click.Option(
            ["--distribution"],
            is_flag=False,
            flag_value=distributions[0],
            type=click.Choice(distributions),
            help=f"Show a distribution: {distributions[0]} if none is named.",
        ),
        shared.format_option("text", "json", "latex"),
        shared.standalone_option(),
        plot_option("the distribution"),
    ]


def _arguments(interface: Interface, options: dict[str, Any]) -> dict[str, object]:
    values, positional = options["values"], interface.positional
    for value in values:
        if re.match(r"-[-A-Za-z]", value):
            raise click.UsageError(f"There is no option {value.partition('=')[0]}.")
    if len(values) > len(positional):
        names = ", ".join(parameter.name for parameter in positional)
        raise click.UsageError(f"There are {len(values)} values, but only {names} to give.")
    in_order = {parameter.name: value for parameter, value in zip(positional, values, strict=False)}
    arguments: dict[str, object] = {}
    for parameter in interface.parameters:
        given = _given(parameter, in_order.get(parameter.name), options)
        if len(given) > 1:
            raise click.UsageError(f"{parameter.name} is given twice, by {' and by '.join(given)}.")
        if not given and parameter.default is None:
            taken = f" --formula took {form!r} as its form." if (form := options["formula"]) else ""
            raise click.UsageError(f"{parameter.name} is missing: {parameter.help}.{taken}")
        if given:
            (arguments[parameter.name],) = given.values()
    return arguments


def _given(
    parameter: Parameter, by_place: str | None, options: dict[str, Any]
) -> dict[str, object]:
    texts = {"its place": by_place, parameter.flag: options[parameter.name]}
    given = {way: parameter.read(text) for way, text in texts.items() if text is not None}
    for other in parameter.alternatives:
        if (words := options[other.flag.lstrip("-")]) is not None:
            given[other.flag] = other.read(*([words] if isinstance(words, str) else words))
    return given


@click.command()
def demo() -> None:
    """Answer the three classic questions."""
    from exactprob.cli.answers import demonstration

    click.echo(demonstration())
