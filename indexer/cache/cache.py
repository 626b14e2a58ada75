"""One call that looks through the tiers, and only then asks the tool."""

import inspect
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar

from indexer import clock
from indexer.cache import tools
from indexer.cache.meter import L1, L2, LONG_TERM, MISS, SHORT_TERM, TOOL, Meter, Stats
from indexer.cache.shared import open_shared
from indexer.cache.tiers import Result, Tiers
from indexer.cache.tools import Tool, ToolError
from indexer.config.folders import cache_folder, state_folder
from indexer.config.settings import Settings
from indexer.errors import MemidxError
from indexer.notes.branches import Scope
from indexer.text.secrets import MASK
from indexer.verify import sanity, sources
from indexer.verify.artifacts import Artifact, Details, canonical, lifetime
from indexer.verify.scratch import Scratch, Slot

P = ParamSpec("P")
T = TypeVar("T")
_DEFAULT_TTL = 300
_QUOTED = 400  # Characters of a result in its evidence's text.
_log = logging.getLogger("indexer")


@dataclass(frozen=True)
class Answer:
    value: Any
    tier: str  # "stm", "l1", "l2", "ltm", "tool" or, where no tool was to be called, "miss".
    key: str
    id: str | None = None  # Of the evidence that it is, for citing.
    tool: str = ""
    masked: bool = False
    problems: list[str] = field(
        default_factory=list
    )  # If there are any, it has reached no tier but the short-term one.
    warnings: list[str] = field(default_factory=list)


class Memory(Protocol):
    """What the cache needs of a workspace."""

    root: Path
    scope: Scope

    def settings(self) -> Settings: ...

    def evidence(self, key: str = "", topic: str = "") -> list[tuple[Artifact, float]]:
        """What is fresh, with when it expires."""

    def artifact(self, content: str, details: Details, key: str) -> Artifact: ...


class Cache:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._tools: dict[str, Tool] = {}
        self._flights: dict[str, Future[tuple[str, Result, list[str]]]] = {}
        self._lock, self._call = threading.Lock(), threading.local()
        self._tiers = Tiers(open_shared(cache_folder(memory.root), self._warn), memory.scope.namespace, self._warn)
        self._meter = Meter(state_folder(memory.root), memory.scope.namespace, self._warn)

    def register(self, name: str, function: Callable[..., Any], **options: Any) -> None:
        """Make a tool known. It is called with keyword arguments, and returns JSON data."""
        self._tools[name] = tool = self._described(name, {**options, "function": function})
        lifetime(self._memory.settings(), tool.kind, tool.ttl)

    def tool(
        self, name: str = "", *, session: str = "default", **options: Any
    ) -> Callable[[Callable[P, Any]], Callable[P, Answer]]:
        """Register a function, and send its calls through the cache."""

        def decorate(function: Callable[P, Any]) -> Callable[P, Answer]:
            own_name, signature = name or f"{function.__module__}.{function.__qualname__}", inspect.signature(function)
            self.register(own_name, function, **options)

            @wraps(function)
            def cached(*positional: P.args, **named: P.kwargs) -> Answer:
                arguments = signature.bind_partial(*positional).arguments | named
                return self.call(own_name, arguments, session=session)

            return cached

        return decorate

    def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, session: str = "default", turn: str = ""
    ) -> Answer:
        if name not in self._tools:
            raise MemidxError(f"No tool is called {name!r}. Register it first.")
        return self._answer(
            self._tools[name], _without_defaults(self._tools[name], arguments or {}), session, turn, may_call=True
        )

    def get(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        session: str = "default",
        turn: str = "",
        **options: Any,
    ) -> Answer:
        """Like `call`, but never asks the tool."""
        tool = self._described(name, options)
        return self._answer(tool, _without_defaults(tool, arguments or {}), session, turn, may_call=False)

    def put(
        self,
        name: str,
        arguments: Mapping[str, Any],
        value: Any,
        *,
        session: str = "default",
        turn: str = "",
        **options: Any,
    ) -> Answer:
        """Hand in a result that was got elsewhere. It is checked like any other."""
        tool, self._call.warnings = self._described(name, options), []
        arguments = _without_defaults(tool, arguments)
        result, problems = self._checked(tool, tool.key(arguments), value)
        if not problems:
            self._drop(tool.key(arguments))
            self._share(tool, tool.key(arguments), result)
        return self._staged(tool, arguments, self._slot(session, turn), TOOL, result, problems)

    def warm(self, topic: str) -> int:
        """Load a topic's fresh evidence into L1 and L2, ahead of a turn. Returns how many results that was."""
        found = self._memory.evidence(topic=topic)
        for artifact, expires in found:
            self._tiers.to_l1(artifact.record.get("in"), result := _result_of(artifact, expires))
            self._tiers.to_l2(artifact.record.get("in"), result)
        return len(found)

    def stats(self) -> Stats:
        return self._meter.stats()

    def clear(self) -> int:
        """Empty this namespace's tiers, but for the entries. Returns how many results L2 held."""
        return self._drop("")

    def _drop(self, key: str) -> int:
        self._or_skip(lambda: self._scratch().drop_answers(self._memory.scope.namespace, key or None), None)
        return self._tiers.drop(key)

    def _rerun(self, name: str, arguments: dict[str, Any]) -> Any:
        tool = self._tools[name]
        result, problems = self._checked(tool, tool.key(arguments), self._ask(tool, arguments))
        if problems:
            raise ToolError(f"{name}: {problems[0]}.")
        return tool.masked(result.value)

    def _warn(self, message: str) -> None:
        seen = self._call.__dict__.setdefault("warnings", [])
        if message not in seen:
            seen.append(message)
            _log.warning(message)

    def _or_skip(self, use: Callable[[], T], otherwise: T) -> T:
        try:
            return use()
        except (OSError, MemidxError) as error:
            self._warn(f"{error} That tier was skipped.")
            return otherwise

    def _described(self, name: str, options: Mapping[str, Any]) -> Tool:
        lists = {
            key: [value] for key, value in options.items() if key in ("ignore", "sensitive") and isinstance(value, str)
        }
        return replace(self._tools.get(name) or Tool(name), **{**options, **lists})

    def _scratch(self) -> Scratch:
        return Scratch(state_folder(self._memory.root), self._memory.settings(), self._warn)

    def _slot(self, session: str, turn: str) -> Slot:
        return Slot(self._memory.scope.namespace, session, str(turn), self._memory.scope.branch)

    def _answer(self, tool: Tool, arguments: dict[str, Any], session: str, turn: str, may_call: bool) -> Answer:
        started, key, slot, self._call.warnings = (
            time.perf_counter(),
            tool.key(arguments),
            self._slot(session, turn),
            [],
        )
        tier = MISS
        try:
            if (
                sources.is_blocked((tool.name, tool.origin), self._memory.settings().blocked_sources)
                and not tool.fallback
            ):
                self._meter.count("rejected source")
                raise ToolError(f"{tool.name}: is under blocked_sources in memidx.toml. Use another tool.")
            recent = self._or_skip(lambda: self._scratch().answer(slot, key), None)
            if recent and clock.seconds(recent.record.get("expires")) > clock.now():
                tier = SHORT_TERM
                return Answer(
                    recent.data, tier, key, recent.record.id, recent.record.get("tool"), warnings=self._call.warnings
                )
            found, problems = self._stored(tool, key), list[str]()
            if found is None and not may_call:
                return Answer(None, MISS, key, warnings=self._call.warnings)
            tier, result, problems = (*found, problems) if found else self._fetch_once(tool, key, arguments)
            return self._staged(tool, arguments, slot, tier, result, problems)
        finally:
            self._meter.count(tier, seconds=time.perf_counter() - started)

    def _stored(self, tool: Tool, key: str) -> tuple[str, Result] | None:
        if result := self._tiers.from_l1(key):
            return L1, result
        # Another machine may have written it, so it is not taken on trust.
        if (result := self._tiers.from_l2(key)) and (
            result.masked or tool.schema is None or not sanity.schema_faults(result.value, tool.schema)
        ):
            self._tiers.to_l1(key, result)
            return L2, result
        found = self._or_skip(lambda: self._memory.evidence(key=key), list[tuple[Artifact, float]]())
        return (LONG_TERM, _result_of(*found[-1])) if found else None

    def _fetch_once(self, tool: Tool, key: str, arguments: dict[str, Any]) -> tuple[str, Result, list[str]]:
        """Threads share one flight, its failure too. Processes take turns, and the later ones find the result."""
        own: Future[tuple[str, Result, list[str]]] = Future()
        with self._lock:
            flight = self._flights.setdefault(key, own)
        if flight is not own:
            _, result, problems = flight.result()
            return TOOL if problems else L1, result, problems
        try:
            with self._tiers.alone(key):
                found = self._stored(tool, key)
                own.set_result((*found, []) if found else (TOOL, *self._fetch(tool, key, arguments)))
        except BaseException as error:
            own.set_exception(error)
        finally:
            with self._lock:
                del self._flights[key]
        return own.result()

    def _fetch(self, tool: Tool, key: str, arguments: dict[str, Any]) -> tuple[Result, list[str]]:
        fallback = self._tools.get(tool.fallback)
        try:
            result, problems = self._checked(tool, key, self._ask(tool, arguments))
        except ToolError:
            if fallback is None:
                raise
            problems = ["failed"]
        if problems and fallback:
            self._meter.count("fallbacks")
            stand_in = replace(fallback, schema=fallback.schema or tool.schema, kind=tool.kind, ttl=tool.ttl)
            result, problems = self._checked(stand_in, key, self._ask(fallback, arguments))
        if not problems:
            self._share(tool, key, result)
        return result, problems

    def _ask(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        if sources.is_blocked((tool.name, tool.origin), self._memory.settings().blocked_sources):
            raise ToolError(f"{tool.name}: is under blocked_sources in memidx.toml. Use another tool.")
        try:
            return tools.call(tool, arguments, self._meter)
        except ToolError:
            self._note_outcome(tool, failed=True)
            raise

    def _note_outcome(self, tool: Tool, failed: bool) -> None:
        self._or_skip(lambda: self._scratch().note_outcome((tool.origin or tool.name).casefold(), failed), None)

    def _checked(self, tool: Tool, key: str, value: Any) -> tuple[Result, list[str]]:
        life = lifetime(self._memory.settings(), tool.kind, tool.ttl) or _DEFAULT_TTL
        result = Result(canonical(value), clock.now(), clock.now() + life, tool.name)
        history = partial(self._scratch().history, f"{self._memory.scope.namespace}\0{key}", os.urandom(8).hex())
        problems = (
            sanity.schema_faults(result.value, tool.schema) if tool.schema is not None else []
        ) or sanity.faults(result.value, lambda numbers: self._or_skip(lambda: history(numbers), []))
        self._note_outcome(tool, failed=bool(problems))
        if problems:
            self._meter.count(f"rejected {problems[0].partition(':')[0]}")
        return result, problems

    def _masked(self, tool: Tool, result: Result) -> Result:
        value = self._tools.get(result.tool, tool).masked(tool.masked(result.value))
        return result if value == result.value else result._replace(text=canonical(value), masked=True)

    def _share(self, tool: Tool, key: str, result: Result) -> None:
        self._tiers.to_l1(key, result)
        self._tiers.to_l2(key, self._masked(tool, result))

    def _staged(
        self, tool: Tool, arguments: dict[str, Any], slot: Slot, tier: str, result: Result, problems: list[str]
    ) -> Answer:
        """Every answer becomes evidence in short-term memory, which a summary or decision can then cite."""
        key, kept, source = tool.key(arguments), self._masked(tool, result), self._tools.get(result.tool, tool)
        inputs = tool.relevant(arguments)
        shown = tool.masked(inputs)

        def stage() -> str:
            details = Details(
                data=kept.value,
                inputs=inputs if shown == inputs else None,
                origin=source.origin,
                kind=tool.kind,
                ttl=max(0.001, round(result.expires - result.fetched, 3)),
                fetched=clock.fine_stamp(result.fetched),
                provenance={"tool": result.tool},
            )
            content = f"{result.tool} {canonical(shown)[:_QUOTED]} gave {canonical(kept.value)[:_QUOTED]}"
            artifact = self._memory.artifact(content, details, key)._replace(faults=problems)
            self._scratch().put(slot, artifact, key * (not problems and not kept.masked))
            return artifact.record.id

        return Answer(
            result.value,
            tier,
            key,
            self._or_skip(stage, None),
            result.tool,
            result.masked,
            problems,
            self._call.warnings,
        )


def _without_defaults(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """An argument that is left out is the same call as one that is given its default."""
    if not isinstance(arguments, Mapping):
        raise MemidxError('A tool\'s arguments are an object, such as {"symbol": "ACME"}.')
    try:
        parameters = inspect.signature(tool.function).parameters if tool.function else {}
    except ValueError:  # A built-in.
        parameters = {}
    return {
        name: value
        for name, value in arguments.items()
        if name not in parameters or not _is_default(parameters[name], value)
    }


def _is_default(parameter: inspect.Parameter, value: Any) -> bool:
    return type(parameter.default) is type(value) and bool(parameter.default == value)


def _result_of(artifact: Artifact, expires: float) -> Result:
    record = artifact.record
    life = clock.seconds(record.get("expires")) - clock.seconds(record.get("fetched"))
    return Result(canonical(artifact.data), expires - life, expires, record.get("tool"), MASK in record.get("data"))
