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
from indexer.verify.json_values import digest, plain

_LONGEST_BACKOFF = 30


class ToolError(MemidxError):
    """A tool gave no result, even after its retries and its fallback."""


class WrongArguments(MemidxError):
    """A call's arguments do not fit the tool's function."""


def _signature(function: Callable[..., Any] | None) -> inspect.Signature | None:
    try:
        return inspect.signature(function) if function else None
    except (ValueError, TypeError):  # A built-in.
        return None


@dataclass(frozen=True)
class Tool:
    """A program's function, with the options that it was registered with."""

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
    # Exceptions that are the tool's answer, such as "not found". They are raised as they are.
    expected: tuple[type[Exception], ...] = ()
    sanity: bool = True

    def relevant(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that identify a call."""
        return {
            name: value
            for name, value in arguments.items()
            if name not in self.ignore and not self._is_unset(name, value)
        }

    def _is_unset(self, name: str, value: Any) -> bool:
        """Whether an argument is None where that is its default, and so the same as left out."""
        if value is not None:
            return False
        signature = _signature(self.function)
        return bool(signature and name in signature.parameters and signature.parameters[name].default is None)

    def key(self, arguments: Mapping[str, Any]) -> str:
        return digest([self.name, str(self.version), self.relevant(arguments)])

    def masked(self, value: Any) -> Any:
        return mask_data(plain(value), self.sensitive)

    def completed(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments with the defaults filled in, so that a default that has changed makes another call."""
        if not isinstance(arguments, Mapping):
            raise MemidxError('A tool\'s arguments are an object, such as {"symbol": "ACME"}.')
        signature = _signature(self.function)
        if signature is None:
            return dict(arguments)
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise WrongArguments(f"{self.name}: {error}. Mend the call.") from None
        defaults = {
            name: parameter.default
            for name, parameter in signature.parameters.items()
            if isinstance(parameter.default, str | int | float)
        }
        return {**defaults, **arguments}

    def require_callable(self) -> None:
        signature = _signature(self.function)
        kinds = {parameter.kind for parameter in signature.parameters.values()} if signature else set()
        is_positional = inspect.Parameter.VAR_POSITIONAL in kinds or inspect.Parameter.POSITIONAL_ONLY in kinds
        if not callable(self.function) or is_positional or inspect.iscoroutinefunction(self.function):
            raise MemidxError(f"{self.name}: a tool is a plain function with named arguments. Wrap it in one.")
        if signature and next(iter(signature.parameters), "") in ("self", "cls"):
            raise MemidxError(f"{self.name}: is a method. Register the bound method, under a name for that object.")


def _in_time(tool: Tool, arguments: Mapping[str, Any]) -> Any:
    """Call a tool's function in a thread, and wait no longer than its timeout.

    Python cannot stop a thread, so one that overruns is abandoned. Being a daemon, it cannot delay an exit.
    """
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            assert tool.function is not None
            outcome.set_result(tool.function(**arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(tool.timeout)


def call_tool(tool: Tool, arguments: Mapping[str, Any], meter: Meter) -> Any:
    """Call a tool, with its timeout and retries. After too many failures its breaker trips, and it is left alone."""
    import tenacity

    if not meter.may_call(tool.name, tool.breaker_seconds):
        raise ToolError(f"{tool.name}: has kept failing, so it is left alone for {tool.breaker_seconds:g} seconds.")

    has_tripped = False

    def attempt() -> Any:
        nonlocal has_tripped
        meter.count("outside_calls")
        try:
            value = _in_time(tool, arguments)
        except tool.expected:
            meter.note_success(tool.name)
            raise
        except Exception as error:
            has_tripped = meter.note_failure(tool.name, tool.breaker_failures, tool.breaker_seconds)
            detail = f": {mask(str(error))[:200]}" if str(error) else ""
            raise ToolError(f"{tool.name}: failed with {type(error).__name__}{detail}") from error
        meter.note_success(tool.name)
        return value

    return tenacity.Retrying(
        stop=tenacity.stop_after_attempt(tool.retries + 1),
        wait=tenacity.wait_random_exponential(multiplier=tool.backoff, max=_LONGEST_BACKOFF),
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, ToolError) and not has_tripped),
        before_sleep=lambda _: meter.count("retries"),
        reraise=True,
    )(attempt)
