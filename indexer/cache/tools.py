"""A program's tools: what identifies a call, and how one is made safely."""

import inspect
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from indexer.errors import MemidxError
from indexer.storage.meter import Meter
from indexer.text.secrets import mask, mask_data
from indexer.verify.artifacts import digest, plain

_LONGEST_BACKOFF = 30


class ToolError(MemidxError):
    """A tool gave no result, even after its retries and its fallback."""


class WrongArguments(MemidxError):
    pass


def _signature(function: Callable[..., Any] | None) -> inspect.Signature | None:
    try:
        return inspect.signature(function) if function else None
    except (ValueError, TypeError):  # A built-in.
        return None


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
    expected: tuple[
        type[Exception], ...
    ] = ()  # They are the tool's answer, such as "not found", and are raised as they are.
    sanity: bool = True

    def relevant(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in arguments.items()
            if name not in self.ignore and not self._is_unset(name, value)
        }

    def _is_unset(self, name: str, value: Any) -> bool:
        signature = _signature(self.function) if value is None else None
        return bool(signature and name in signature.parameters and signature.parameters[name].default is None)

    def key(self, arguments: Mapping[str, Any]) -> str:
        return digest([self.name, str(self.version), self.relevant(arguments)])

    def masked(self, value: Any) -> Any:
        return mask_data(plain(value), self.sensitive)

    def completed(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """With the defaults filled in, so that a default that has changed is another call."""
        if not isinstance(arguments, Mapping):
            raise MemidxError('A tool\'s arguments are an object, such as {"symbol": "ACME"}.')
        signature = _signature(self.function)
        if signature is None:
            return dict(arguments)
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise WrongArguments(f"{self.name}: {error}. Mend the call.") from None
        defaults = {name: one.default for name, one in signature.parameters.items()}
        return {
            **{name: value for name, value in defaults.items() if isinstance(value, str | int | float)},
            **arguments,
        }

    def require_callable(self) -> None:
        kinds = {one.kind for one in signature.parameters.values()} if (signature := _signature(self.function)) else ()
        is_positional = inspect.Parameter.VAR_POSITIONAL in kinds or inspect.Parameter.POSITIONAL_ONLY in kinds
        if not callable(self.function) or is_positional or inspect.iscoroutinefunction(self.function):
            raise MemidxError(f"{self.name}: a tool is a plain function with named arguments. Wrap it in one.")
        if signature and next(iter(signature.parameters), "") in ("self", "cls"):
            raise MemidxError(f"{self.name}: is a method. Register the bound method, under a name for that object.")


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

    is_open = False

    def attempt() -> Any:
        nonlocal is_open
        meter.count("outside_calls")
        try:
            value = _in_time(tool, arguments)
        except tool.expected:
            meter.note_success(tool.name)
            raise
        except Exception as error:
            is_open = meter.note_failure(tool.name, tool.breaker_failures, tool.breaker_seconds)
            said = f": {mask(str(error))[:200]}" * bool(str(error))
            raise ToolError(f"{tool.name}: failed with {type(error).__name__}{said}") from error
        meter.note_success(tool.name)
        return value

    return tenacity.Retrying(
        stop=tenacity.stop_after_attempt(tool.retries + 1),
        wait=tenacity.wait_random_exponential(multiplier=tool.backoff, max=_LONGEST_BACKOFF),
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, ToolError) and not is_open),
        before_sleep=lambda _: meter.count("retries"),
        reraise=True,
    )(attempt)
