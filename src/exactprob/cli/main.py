"""The ``exactprob`` command, and how its errors come out."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from exactprob import __version__
from exactprob.cli.solve import demo, problem_command
from exactprob.cli.verify import table_command, verify_command
from exactprob.errors import ExactProbError
from exactprob.problems.catalog import INTERFACES

_USERS_MISTAKE = 2
_INTERRUPTED = 130


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
)
@click.version_option(__version__, prog_name="exactprob", message="%(prog)s %(version)s")
@click.pass_context
def command(context: click.Context) -> None:
    """Exact, symbolic probability.

    \b
    Examples:
      exactprob new21 21 17 10
      exactprob fermat 9 5 --target 10 -p 3/5
      exactprob lonely-cards --ranks 13 --suits 4
      exactprob verify new21 --solver solution.py:new21
      exactprob table binom.cdf -k 0..10 -n 10 -p 0.3
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


for _interface in INTERFACES:
    command.add_command(problem_command(_interface))
for _other in (demo, verify_command, table_command):
    command.add_command(_other)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = command.main(arguments, "exactprob", standalone_mode=False)
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "exactprob"
        _fail(f"{error.format_message()} See {path} --help.")
    except ExactProbError as error:
        _fail(str(error))
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except OSError as error:
        _fail(f"{error.filename or 'the output'}: {error.strerror}")
    sys.exit(code or 0)


def _fail(message: str) -> NoReturn:
    click.echo(f"exactprob: error: {' '.join(message.split())}", err=True)
    sys.exit(_USERS_MISTAKE)
