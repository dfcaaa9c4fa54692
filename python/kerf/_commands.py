"""Running the commands that the wheel holds."""

import csv
import io
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

BIN = Path(__file__).parent / "bin"
BAD_INPUT, INTERRUPTED = 2, 130  # exit statuses
LAST_LINES = 20  # stand in for the message of a command that died without one


class KerfError(RuntimeError):
    """A command failed. The text is its own message."""


class InputError(KerfError, ValueError):
    """A keyword or the data is at fault."""


def main() -> None:
    """Become the command under whose name this was started."""
    name = Path(sys.argv[0]).name
    os.execv(BIN / name, [name, *sys.argv[1:]])


def flag(keyword: str, value: object) -> str:
    """Spell one keyword. After "=" a value may begin with a dash."""
    if isinstance(value, bool):
        value = str(value).lower()
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, Iterable) and not isinstance(value, str):
        line = io.StringIO()
        csv.writer(line).writerow(value)  # as the commands read a list
        value = line.getvalue().removesuffix("\r\n")
    return f"--{keyword.replace('_', '-')}={value}"


def flags(keywords: Mapping[str, object]) -> list[str]:
    return [flag(keyword, value) for keyword, value in keywords.items() if value is not None]


def call(name: str, arguments: list[str], quiet: bool) -> None:
    """Run a command to its end. Its output is printed line by line, since a notebook shows nothing of a child's own."""
    lines: list[str] = []
    with subprocess.Popen(
        [BIN / name, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        encoding="utf-8", errors="replace",
    ) as process:

        def relay() -> None:
            for line in process.stdout or ():
                lines.append(line)
                if not quiet:
                    print(line, end="", flush=True)

        try:
            relay()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)  # on which it writes a checkpoint
            relay()
            process.wait()
            raise KeyboardInterrupt(message(name, lines)) from None
    if process.returncode != 0:
        failure = {BAD_INPUT: InputError, INTERRUPTED: KeyboardInterrupt}.get(process.returncode, KerfError)
        raise failure(message(name, lines) or f"{name} ended with status {process.returncode}")


def message(name: str, lines: list[str]) -> str:
    """Return the error with which a command's output ends."""
    pieces = re.split(f"^{name}: ", "".join(lines), flags=re.MULTILINE)
    return (pieces[-1] if len(pieces) > 1 else "".join(lines[-LAST_LINES:])).strip()
