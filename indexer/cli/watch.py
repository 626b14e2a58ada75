"""The watch command."""

import gc
import signal
from threading import Event

import click

from indexer import clock
from indexer.cli.opening import opened
from indexer.cli.output import Notice, Result, json_option, print_result

_WORDING = {
    "watching": "Watching {}. Ctrl-C stops.",
    "wrote": "{time} Updated {}.",
    "stopped": "Stopped: {}.",
    "absent": "No watcher is running in {}.",
}


def _event_result(event: str, detail: str) -> Result:
    time = clock.stamp()
    line = Notice(detail) if event == "warning" else _WORDING[event].format(detail, time=time)
    return Result({"event": event, "detail": detail, "time": time}, [line])


def _stop_on_signals(stop: Event) -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    hang_up = getattr(signal, "SIGHUP", None)  # Windows has none.
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:  # Under nohup it must stay ignored.
        numbers.append(hang_up)
    for number in numbers:
        signal.signal(number, lambda *_: stop.set())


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
    from indexer.hosts.server import stop_watcher, watch_and_serve

    def report(event: str, detail: str) -> None:
        print_result(_event_result(event, detail), as_json)

    with opened(print_warnings=False) as workspace:
        if only_stop:
            report("stopped" if stop_watcher(workspace.path) else "absent", str(workspace.path))
            return
        gc.enable()
        stop = Event()
        _stop_on_signals(stop)
        watch_and_serve(workspace, stop, idle, report)
