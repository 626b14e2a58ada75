"""The watch command."""

import gc
import signal
from threading import Event

import click

from indexer import clock
from indexer.cli.output import json_option, opened, print_json, say, warn

_WORDING = {"watching": "Watching {}. Ctrl-C stops.", "wrote": "{time} Updated {}.", "stopped": "Stopped: {}."}


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Sync within a second of every save, until stopped.

    With --json, each event is one line.

    \b
    Example:
      memidx watch
    """

    def report(event: str, detail: str) -> None:
        if as_json:
            print_json({"event": event, "detail": detail, "time": clock.stamp()})
        elif event == "warning":
            warn(detail)
        else:
            say(_WORDING[event].format(detail, time=clock.stamp()))

    with opened(print_warnings=False) as workspace:
        gc.enable()
        stop = Event()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
                signal.signal(getattr(signal, name), lambda *_: stop.set())
        workspace.watch(stop, report)
