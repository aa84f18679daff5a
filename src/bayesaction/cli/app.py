"""The group of subcommands, and how each one ends."""

import atexit
import gc
import io
import shlex
import sys
from importlib import import_module
from typing import Any

import click

from bayesaction.decisions.digits import printable
from bayesaction.errors import InputError, InputTypeError, MissingExtraError, suggestion

# Each is the command of the same name in the module of the same name, imported when it is called.
SUBCOMMANDS = ("decide", "choose", "value", "inspect", "losses")

_INTERRUPTED = 130


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            raise click.UsageError(f"There is no command {cmd_name!r}. {suggestion(cmd_name, SUBCOMMANDS)}", ctx)
        command: click.Command = getattr(import_module(f"bayesaction.cli.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command_line"] = shlex.join(["bayesaction", *args])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (InputError, InputTypeError, MissingExtraError) as error:
            raise _Refusal(printable(str(error))) from error
        except MemoryError as error:
            raise _Refusal("There is not enough memory. Decide fewer variables with --var, or use --thin.") from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="bayesaction")
def main() -> None:
    """From posterior draws and a loss to the best action, its risk, and how far to trust both.

    \b
    Examples:
      bayesaction inspect posterior.nc
      bayesaction decide posterior.nc --var demand --loss "pinball(0.9)"
    """
    atexit.register(gc.freeze)  # Spares the collector a walk over Numba's objects: an eighth of a short run.
