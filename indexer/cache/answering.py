"""How a cached call is answered: from the nearest tier that suits it, and only then by the tool."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any, TypeVar

from indexer import clock
from indexer.cache.long_term import LongTermMemory
from indexer.cache.shared import open_shared
from indexer.cache.tiers import Result, Tiers
from indexer.cache.tools import Tool, ToolError, WrongArguments
from indexer.cache.tools import call as call_tool
from indexer.config.folders import cache_folder, state_folder
from indexer.errors import MemidxError
from indexer.storage.meter import L1, L2, LONG_TERM, MISS, SHORT_TERM, TOOL, Meter
from indexer.text.secrets import MASK
from indexer.verify import sanity, sources
from indexer.verify.artifacts import Artifact, Details, canonical, digest, lifetime, plain
from indexer.verify.short_term import Sample, ShortTermStore, Slot

T = TypeVar("T")
_DEFAULT_TTL = 300
_LARGEST_STAGED = 500_000  # Characters. A larger result is cited by its hash.
_QUOTED = 400  # Characters of a result in its evidence's text.
_log = logging.getLogger("indexer")


@dataclass(frozen=True)
class Answer:
    value: Any
    tier: str  # "stm", "l1", "l2", "ltm", "tool" or, where no tool was to be called, "miss".
    key: str
    id: str | None = None  # Of the evidence that it is, for citing.
    tool: str | None = None
    masked: bool = False
    problems: list[str] = field(default_factory=list)  # With any, it has reached no tier but the short-term one.
    warnings: list[str] = field(default_factory=list)


class Answerer:
    """The tools and tiers of one workspace's namespace. `Cache` is what programs see of it."""

    def __init__(self, memory: LongTermMemory) -> None:
        self.memory = memory
        self.tools: dict[str, Tool] = {}
        self._flights: dict[str, Future[tuple[str, Result, list[str]]]] = {}
        self._lock = threading.Lock()
        self._per_thread = threading.local()  # Holds the warnings of the call that the thread is in.
        self.tiers = Tiers(open_shared(cache_folder(memory.root), self._warn), memory.scope.namespace, self._warn)
        self.meter = Meter(state_folder(memory.root), memory.scope.namespace, self._warn)

    def put(self, tool: Tool, arguments: dict[str, Any], value: Any, session: str, turn: str) -> Answer:
        self._per_thread.warnings = []
        key = tool.key(arguments)
        result, problems = self._checked(tool, key, value)
        if not problems:
            self.drop(key)
            self._share(tool, key, result)
        return self._staged(tool, arguments, self._slot(session, turn), TOOL, result, problems)[0]

    def drop(self, key: str) -> int:
        self._or_skip(lambda: self.short_term().drop_answers(self.memory.scope.namespace, key or None), None)
        return self.tiers.drop(key)

    def rerun(self, name: str, arguments: dict[str, Any]) -> Any:
        tool = self.tools[name]
        try:
            tool.completed(arguments)
        except WrongArguments:  # An ignored one, which was not kept.
            raise KeyError(name) from None
        result, problems = self._checked(tool, tool.key(arguments), self._ask(tool, arguments))
        if problems:
            raise ToolError(f"{name}: {problems[0]}.")
        return tool.masked(result.value)

    def _warn(self, message: str) -> None:
        seen = self._per_thread.__dict__.setdefault("warnings", [])
        if message not in seen:
            seen.append(message)
            _log.warning(message)

    def _or_skip(self, use: Callable[[], T], otherwise: T) -> T:
        try:
            return use()
        except (OSError, MemidxError) as error:
            self._warn(f"{error} That tier was skipped.")
            return otherwise

    def described(self, name: str, options: Mapping[str, Any]) -> Tool:
        lists = {
            key: [value] for key, value in options.items() if key in ("ignore", "sensitive") and isinstance(value, str)
        }
        return replace(self.tools.get(name) or Tool(name), **{**options, **lists})

    def short_term(self) -> ShortTermStore:
        return ShortTermStore(state_folder(self.memory.root), self.memory.settings(), self._warn)

    def _slot(self, session: str, turn: str) -> Slot:
        return Slot(self.memory.scope.namespace, session, str(turn), self.memory.scope.branch)

    def answer(self, tool: Tool, arguments: dict[str, Any], session: str, turn: str, may_call: bool) -> Answer:
        started, key, slot = time.perf_counter(), tool.key(arguments), self._slot(session, turn)
        tier, self._per_thread.warnings = MISS, []
        try:
            found = self._recent(tool, key, slot) or self._stored(tool, key)
            answer, is_withdrawn = self._staged(tool, arguments, slot, *found, []) if found else (None, False)
            if is_withdrawn:
                self.drop(key)
            if (answer is None or is_withdrawn) and may_call:
                answer, _ = self._staged(tool, arguments, slot, *self._fetch_once(tool, key, arguments))
            elif answer is None or is_withdrawn:
                answer = Answer(None, MISS, key, warnings=self._per_thread.warnings)
            tier = answer.tier
            return answer
        finally:
            self.meter.count(tier, seconds=time.perf_counter() - started)

    def _suits(self, tool: Tool, result: Result) -> bool:
        """Another program, with other rules or none, may have put it there."""
        settings, source = self.memory.settings(), self.tools.get(result.tool) or Tool(result.tool)
        if min(result.expires, result.fetched + (lifetime(settings, tool.kind, tool.ttl) or inf)) <= clock.now():
            return False
        if sources.is_blocked((source.name, source.origin), settings.blocked_sources):
            return False
        return result.masked or tool.schema is None or not sanity.schema_faults(result.value, tool.schema)

    def _recent(self, tool: Tool, key: str, slot: Slot) -> tuple[str, Result] | None:
        recent = self._or_skip(lambda: self.short_term().answer(slot, key), None)
        result = result_of(recent, clock.seconds(recent.record.get("expires"))) if recent else None
        return (SHORT_TERM, result) if result and self._suits(tool, result) else None

    def _stored(self, tool: Tool, key: str) -> tuple[str, Result] | None:
        if (result := self.tiers.from_l1(key)) and self._suits(tool, result):
            return L1, result
        if (result := self.tiers.from_l2(key)) and self._suits(tool, result):
            self.tiers.to_l1(key, result)
            return L2, result
        found = self._or_skip(lambda: self.memory.evidence(key=key), list[tuple[Artifact, float]]())
        result = result_of(*found[-1]) if found else None
        return (LONG_TERM, result) if result and self._suits(tool, result) else None

    def _fetch_once(self, tool: Tool, key: str, arguments: dict[str, Any]) -> tuple[str, Result, list[str]]:
        """Threads share one flight, its failure too. Processes take turns, and the later ones find the result."""
        own: Future[tuple[str, Result, list[str]]] = Future()
        with self._lock:
            flight = self._flights.setdefault(key, own)
        if flight is not own:
            _, result, problems = flight.result()
            return TOOL if problems else L1, result, problems
        try:
            with self.tiers.alone(key):
                found = self._stored(tool, key)
                own.set_result((*found, []) if found else (TOOL, *self._fetch(tool, key, arguments)))
        except BaseException as error:
            own.set_exception(error)
        finally:
            with self._lock:
                del self._flights[key]
        return own.result()

    def _fetch(self, tool: Tool, key: str, arguments: dict[str, Any]) -> tuple[Result, list[str]]:
        fallback = self.tools.get(tool.fallback)
        try:
            result, problems = self._checked(tool, key, self._ask(tool, arguments))
        except ToolError:
            if fallback is None:
                raise
            problems = ["failed"]
        if problems and fallback:
            self.meter.count("fallbacks")
            stand_in = replace(fallback, schema=fallback.schema or tool.schema, kind=tool.kind, ttl=tool.ttl)
            result, problems = self._checked(stand_in, key, self._ask(fallback, arguments))
        if not problems:
            self._share(tool, key, result)
        return result, problems

    def _ask(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        if sources.is_blocked((tool.name, tool.origin), self.memory.settings().blocked_sources):
            self.meter.count("rejected source")
            raise ToolError(f"{tool.name}: is under blocked_sources in memidx.toml. Use another tool.")
        try:
            return call_tool(tool, arguments, self.meter)
        except ToolError:
            self._note_outcome(tool, failed=True)
            raise

    def _note_outcome(self, tool: Tool, failed: bool) -> None:
        self._or_skip(lambda: self.short_term().note_outcome((tool.origin or tool.name).casefold(), failed), None)

    def _checked(self, tool: Tool, key: str, value: Any) -> tuple[Result, list[str]]:
        life = lifetime(self.memory.settings(), tool.kind, tool.ttl) or _DEFAULT_TTL
        result = Result(canonical(value), clock.now(), clock.now() + life, tool.name)
        problems = sanity.schema_faults(result.value, tool.schema) if tool.schema is not None else []
        if tool.sanity and not problems:  # Masked, since its numbers are kept as history.
            problems = sanity.faults(tool.masked(result.value), partial(self._compare_in_series, key))
        self._note_outcome(tool, failed=bool(problems))
        if problems:
            self.meter.count(f"rejected {problems[0].partition(':')[0]}")
        return result, problems

    def _compare_in_series(self, key: str, numbers: dict[str, float]) -> list[dict[str, float]]:
        """The numbers of this call's earlier results. These are added to them."""
        sample = Sample(f"{self.memory.scope.namespace}\0{key}", os.urandom(8).hex(), numbers)
        try:
            short_term = self.short_term()
            earlier = short_term.earlier_numbers(sample)
            short_term.add_sample(sample)
        except (OSError, MemidxError) as error:
            self._warn(f"{error} That tier was skipped.")
            return []
        return earlier

    def _masked(self, tool: Tool, result: Result) -> Result:
        value = self.tools.get(result.tool, tool).masked(tool.masked(result.value))
        return result if value == result.value else result._replace(text=canonical(value), masked=True)

    def _share(self, tool: Tool, key: str, result: Result) -> None:
        self.tiers.to_l1(key, result)
        self.tiers.to_l2(key, self._masked(tool, result))

    def _staged(
        self, tool: Tool, arguments: dict[str, Any], slot: Slot, tier: str, result: Result, problems: list[str]
    ) -> tuple[Answer, bool]:
        """Every answer becomes evidence in short-term memory, for citing. Also says if that evidence is withdrawn."""
        key, source, inputs = tool.key(arguments), self.tools.get(result.tool, tool), plain(tool.relevant(arguments))
        is_large, shown, url = len(result.text) > _LARGEST_STAGED, tool.masked(inputs), inputs.get("url")
        kept = (
            result._replace(text=canonical({"hash": digest(result.text)})) if is_large else self._masked(tool, result)
        )
        details = Details(
            data=kept.value,
            inputs=inputs if shown == inputs and not is_large else None,
            origin=source.origin or (sources.site_of(sources.host_of(url)) if isinstance(url, str) else ""),
            kind=tool.kind,
            ttl=max(0.001, round(result.expires - result.fetched, 3)),
            fetched=clock.fine_stamp(result.fetched),
            provenance={"tool": result.tool},
        )

        def stage() -> tuple[str | None, bool]:
            content = f"{result.tool} {canonical(shown)[:_QUOTED]} gave {kept.text[:_QUOTED]}"
            artifact, is_withdrawn = self.memory.artifact(content, details, "" if is_large else key)
            if tier != SHORT_TERM and not is_withdrawn:
                may_answer = not (problems or kept.masked or is_large)
                self.short_term().put(slot, artifact._replace(faults=problems), key * may_answer)
            return artifact.record.id, is_withdrawn

        unstaged: tuple[str | None, bool] = (None, False)
        name, is_withdrawn = self._or_skip(stage, unstaged)
        return Answer(
            result.value, tier, key, name, result.tool, result.masked, problems, self._per_thread.warnings
        ), is_withdrawn


def result_of(artifact: Artifact, expires: float) -> Result:
    record = artifact.record
    life = clock.seconds(record.get("expires")) - clock.seconds(record.get("fetched"))
    return Result(canonical(artifact.data), expires - life, expires, record.get("tool"), MASK in record.get("data"))
