"""The `samplecast` command: options in, and the same calls that a Python user makes."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import threading
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from samplecast import errors
from samplecast.cli import answers, choose, demo, plan, predict, prepare, sizes, studies
from samplecast.errors import InputError, show_each_warning_once


class _StrictCommand(TyperCommand):
    """Refuses an option that is given twice, of which the first would be dropped unsaid."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(args=list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple:
                advice = ", with commas between its values" * ("," in (option.metavar or ""))
                raise InputError(f"{option.opts[0]} is repeated. Give it once{advice}.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (demo.demo, studies.screen, studies.cohort, studies.run):
    app.command()(command)
app.command()(answers.forecast)
app.command()(plan.plan)
app.command()(choose.choose)
app.command()(sizes.validation_size)
app.command()(predict.predict)
app.command()(predict.by_drug)
app.command()(answers.report)
app.command()(studies.splits)
app.command()(prepare.fetch)
app.add_typer(prepare.app, name="prepare")
for registered in (*app.registered_commands, *prepare.app.registered_commands):
    registered.cls = _StrictCommand


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("samplecast"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Will more data improve your model, how much do you need, and which model will win by then?

    Exit status: 0 done, 1 some fits failed, 2 bad input or usage, 130 interrupted.
    """


class _LevelFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


def main() -> None:
    errors.on_command_line = True
    trains_nothing = sys.argv[1:2] in (["report"], ["forecast"])
    # Importing and compiling make many objects that last. Searching them for cycles takes a tenth
    # of a first run, and a quarter of the two commands that end in a second.
    gc.set_threshold(0 if trains_nothing else 20_000)
    if trains_nothing:
        # NumPy and SciPy would each start threads, which spin while these two import.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has the local code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, log = logging.StreamHandler(), logging.getLogger("samplecast")
    handler.setFormatter(_LevelFormatter())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    show_each_warning_once()
    # A batch system's SIGTERM and a closed terminal get the same orderly stop as Ctrl-C.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        app(prog_name="samplecast")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("The memory ran out. Use fewer rows, columns or --jobs, or a larger machine.")
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free disk space, and run again.")
    except SystemExit as done:
        _exit(done.code)


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    _exit(2)


def _exit(status: int | str | None) -> NoReturn:
    if any(thread.name == "fits" for thread in threading.enumerate()):
        # A cancelled fit is still in compiled code, where Python's own shutdown could crash it.
        sys.stdout.flush()
        os._exit(int(status or 0))
    sys.exit(status)
