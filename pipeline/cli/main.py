"""The entry point."""

import io
import sys

import typer

from ..support.errors import UserError
from ..support.extras import needing_the_extra
from ..support.outputs import printable
from .commands import adapting, counting, datasets, exporting, portable, project, serving

commands = typer.Typer(
    help="Count people in photos and videos, and train counters that work in unseen scenes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    counting.count,
    datasets.inspect,
    datasets.evaluate,
    adapting.adapt,
    serving.serve,
    exporting.export,
    project.init,
    project.report,
    project.compare,
    project.settings,
    project.clean,
    portable.pack,
):
    commands.command()(command)
commands.command("import")(portable.import_results)


def app() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # any file's name can then be printed
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with needing_the_extra("this command"):
            commands()
    except (UserError, OSError) as error:
        sys.exit("\n".join(map(printable, f"error: {error}".split("\n"))))
