"""The watch command."""

import gc
import signal
from threading import Event

import click

from indexer import clock
from indexer.cli.output import json_option, opened, print_json, say, warn

_WORDING = {
    "watching": "Watching {}. Ctrl-C stops.",
    "wrote": "{time} Updated {}.",
    "stopped": "Stopped: {}.",
    "absent": "No watcher is running in {}.",
}


@click.command()
@click.option("--stop", "only_stop", is_flag=True, help="End the watcher that is running.")
@click.option("--idle", type=click.FloatRange(min=0.1), metavar="SECONDS", help="Leave after so long without a hook.")
@json_option
def watch(only_stop: bool, idle: float | None, as_json: bool) -> None:
    """Sync within a second of every save, and answer hooks.

    With --json, each event is one line.

    \b
    Example:
      memidx watch
      memidx watch --stop
    """
    from indexer.hosts.server import Server, stop_watcher

    def report(event: str, detail: str) -> None:
        if event == "watching" and (warning := server.start()):
            report("warning", warning)
        elif event == "stopped" and not only_stop:
            server.close()
        if as_json:
            print_json({"event": event, "detail": detail, "time": clock.stamp()})
        elif event == "warning":
            warn(detail)
        else:
            say(_WORDING[event].format(detail, time=clock.stamp()))

    with opened(print_warnings=False) as workspace:
        if only_stop:
            report("stopped" if stop_watcher(workspace.path) else "absent", str(workspace.path))
            return
        gc.enable()
        stop = Event()
        server = Server(workspace, stop, idle)
        hang_up = getattr(signal, "SIGHUP", None)
        is_heeded = hang_up and signal.getsignal(hang_up) != signal.SIG_IGN  # Not under nohup.
        for number in filter(None, (signal.SIGINT, signal.SIGTERM, hang_up if is_heeded else None)):
            signal.signal(number, lambda *_: stop.set())
        workspace.watch(stop, report)
