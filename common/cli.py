"""What every command shares: the settings options, strict flags, and errors as messages."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

from entitype.common.errors import EntitypeError, InputError

ConfigOption = Annotated[
    str | None,
    typer.Option("--config", metavar="NAME|FILE.toml", help="A preset, or a file of settings."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated."),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of non-Unicode files, such as koi8-r."),
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", min=0, help="The seed of every random choice.")
]


class TaskShare(NamedTuple):
    """What `--task I/N` gives: number `place`, from 0, of `total` jobs that share the work."""

    place: int
    total: int

    @classmethod
    def parse(cls, text: str) -> "TaskShare":
        place, _, total = text.partition("/")
        if not (place.isdecimal() and total.isdecimal() and int(place) < int(total)):
            raise InputError(f"--task {text}: write it as I/N, with I from 0 to N-1.")
        return cls(int(place), int(total))


class _Command(TyperCommand):
    """A command that refuses a repeated single-valued flag, where typer would keep the last.

    A flag whose placeholder is `FILE...` takes all the files after it, as a glob gives them.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {
            flag: option
            for option in self.get_params(ctx)
            for flag in (*option.opts, *option.secondary_opts)
            if flag.startswith("-")
        }
        lists = {flag for flag, option in options.items() if option.metavar == "FILE..."}
        spread: list[str] = []
        for word in args:
            if len(spread) > 1 and spread[-2] in lists and not word.startswith("-"):
                spread.append(spread[-2])
            spread.append(word)
        given = self.make_parser(ctx).parse_args(list(spread))[2]
        for option in given:
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if given.count(option) > 1 and not (option.multiple or is_switch):
                raise InputError(
                    f"{option.opts[0]} takes one value, and is repeated. Give it once."
                )
        return super().parse_args(ctx, spread)


class _App(typer.Typer):
    def command(self, *names: Any, **options: Any) -> Any:
        return super().command(*names, cls=_Command, **options)


def new_app(help_text: str | None = None) -> typer.Typer:
    return _App(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run(app: typer.Typer, name: str) -> None:
    """Run a program, and report each failure that a user can fix as one message."""
    try:
        with _unwind_on_term():
            app(prog_name=name)
    except EntitypeError as error:
        _fail(str(error), error.exit_status)
    except BrokenPipeError:
        # Python flushes standard output again at exit, and would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            _fail(f"The disk is full{place}. Free some space and run the same command again.", 1)
        if error.filename:
            _fail(f"{error.filename}: {error.strerror}.", InputError.exit_status)
        raise


@contextmanager
def _unwind_on_term() -> Iterator[None]:
    """On SIGTERM, unwind the stack to remove drafts and leases, and then exit by that signal."""
    heard = []

    def unwind(number: int, _: object) -> None:
        heard.append(signal.signal(number, signal.SIG_DFL))
        raise SystemExit(128 + number)

    earlier = signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        if heard:
            signal.raise_signal(signal.SIGTERM)
        if signal.getsignal(signal.SIGTERM) is unwind:
            signal.signal(signal.SIGTERM, earlier)


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
