"""The `matchflow` command.

Subcommands come from entry points, so this package need not import the two above it. Their modules
import heavy libraries inside the command's body, which keeps `--help` quick.
"""

from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import click

from stream_app.errors import MatchflowError

ENTRY_POINTS = "matchflow.commands"


class Commands(click.Group):
    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._entries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._entries[cmd_name].load() if cmd_name in self._entries else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough
        except (MatchflowError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="matchflow")
def main() -> None:
    """Live tennis momentum, win probability and swing alerts.

    \b
    Example:
      matchflow demo
    """
