"""A program's tools: what identifies a call, and how one is made safely."""

import re
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from indexer.cache.meter import Meter
from indexer.errors import MemidxError
from indexer.text.secrets import MASK, mask
from indexer.verify.artifacts import digest

_SENSITIVE_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|secret|(?<!page_)(?<!next_)token|(?:api|private|access|secret)_?key|authorization"
    r"|cookie|credentials?|ssn|cvv|card_number)$|密[码碼钥鑰]|金鑰"
)
_LONGEST_BACKOFF = 30


class ToolError(MemidxError):
    """A tool gave no result, even after its retries and its fallback."""


@dataclass(frozen=True)
class Tool:
    name: str
    function: Callable[..., Any] | None = None
    version: str = ""  # Of the source. Results of another version are other results.
    ignore: Collection[str] = ()  # Arguments that do not change the result.
    schema: Mapping[str, Any] | None = None
    kind: str = ""
    ttl: float | None = None
    sensitive: Collection[str] = ()  # Fields to mask, besides the usual ones.
    origin: str = ""
    timeout: float = 30
    retries: int = 2
    backoff: float = 0.5
    breaker_failures: int = 5
    breaker_seconds: float = 30
    fallback: str = ""

    def relevant(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in arguments.items() if name not in self.ignore}

    def key(self, arguments: Mapping[str, Any]) -> str:
        return digest([self.name, str(self.version), self.relevant(arguments)])

    def masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: MASK if self._is_sensitive(name) and inner else self.masked(inner)
                for name, inner in value.items()
            }
        if isinstance(value, list):
            return list(map(self.masked, value))
        return mask(value) if isinstance(value, str) else value

    def _is_sensitive(self, name: str) -> bool:
        snake = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()
        return name in self.sensitive or bool(_SENSITIVE_NAME.search(snake))


class _BreakerOpened(ToolError):
    pass


def _in_time(tool: Tool, arguments: Mapping[str, Any]) -> Any:
    """Python cannot stop a thread, so a call that overruns is abandoned. Being a daemon, it cannot delay an exit."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            assert tool.function is not None
            outcome.set_result(tool.function(**arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(tool.timeout)


def call(tool: Tool, arguments: Mapping[str, Any], meter: Meter) -> Any:
    import tenacity

    if not meter.may_call(tool.name, tool.breaker_seconds):
        raise ToolError(f"{tool.name}: has kept failing, so it is left alone for {tool.breaker_seconds:g} seconds.")

    def attempt() -> Any:
        meter.count("outside_calls")
        try:
            value = _in_time(tool, arguments)
        except Exception as error:
            is_open = meter.note_failure(tool.name, tool.breaker_failures, tool.breaker_seconds)
            # Its own message could hold a key. It is there as the cause.
            raise (_BreakerOpened if is_open else ToolError)(
                f"{tool.name}: failed with {type(error).__name__}."
            ) from error
        meter.note_success(tool.name)
        return value

    return tenacity.Retrying(
        stop=tenacity.stop_after_attempt(tool.retries + 1),
        wait=tenacity.wait_random_exponential(multiplier=tool.backoff, max=_LONGEST_BACKOFF),
        retry=tenacity.retry_if_exception(lambda error: type(error) is ToolError),
        before_sleep=lambda _: meter.count("retries"),
        reraise=True,
    )(attempt)
