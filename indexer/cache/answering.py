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
from typing import Any, NamedTuple, TypeVar

from indexer import clock
from indexer.cache.long_term import LongTermMemory
from indexer.cache.shared import open_shared
from indexer.cache.tiers import CachedResult, Tiers
from indexer.cache.tools import Tool, ToolError, WrongArguments, call_tool
from indexer.config.folders import cache_folder, state_folder
from indexer.errors import MemidxError
from indexer.storage.meter import L1, L2, LONG_TERM, MISS, SHORT_TERM, TOOL, Meter
from indexer.text.secrets import MASK
from indexer.verify import sanity, sources
from indexer.verify.artifacts import Artifact, Details, lifetime
from indexer.verify.json_values import canonical, digest, plain
from indexer.verify.short_term import Sample, ShortTermStore, Slot

T = TypeVar("T")
_DEFAULT_TTL = 300
_LARGEST_STAGED = 500_000  # Characters. A larger result is cited by its hash.
_QUOTED = 400  # Characters of a result in its evidence's text.
_log = logging.getLogger("indexer")


@dataclass(frozen=True)
class Answer:
    """What a cached call gives: the tool's result, and where it was found."""

    value: Any
    tier: str  # "stm", "l1", "l2", "ltm", "tool" or, where no tool was to be called, "miss".
    key: str
    id: str | None = None  # Of the evidence that it is, for citing.
    tool: str | None = None
    masked: bool = False
    problems: list[str] = field(default_factory=list)  # With any, it has reached no tier but the short-term one.
    warnings: list[str] = field(default_factory=list)


class _Found(NamedTuple):
    """A result, the tier that it came from, and what its checks have found wrong with it."""

    tier: str
    result: CachedResult
    problems: list[str]


class Answerer:
    """The tools and tiers of one workspace's namespace. `Cache` is what programs see of it."""

    def __init__(self, memory: LongTermMemory) -> None:
        self.memory = memory
        self.tools: dict[str, Tool] = {}
        self._flights: dict[str, Future[_Found]] = {}  # By key, the calls that a thread is making now.
        self._lock = threading.Lock()
        self._per_thread = threading.local()  # Holds the warnings of the call that the thread is in.
        self.tiers = Tiers(open_shared(cache_folder(memory.root), self._warn), memory.scope.namespace, self._warn)
        self.meter = Meter(state_folder(memory.root), memory.scope.namespace, self._warn)

    def put(self, tool: Tool, arguments: dict[str, Any], value: Any, session: str, turn: str) -> Answer:
        """Check a result that was got elsewhere, and let it take the place of any earlier one."""
        self._per_thread.warnings = []
        key = tool.key(arguments)
        found = self._checked(tool, key, value)
        if not found.problems:
            self.drop(key)
            self._share(tool, key, found.result)
        answer, _ = self._staged(tool, arguments, self._slot(session, turn), found)
        return answer

    def drop(self, key: str) -> int:
        """Take a call's result out of every tier but the entries. Returns how many results L2 held for it."""
        self._or_skip(lambda: self.short_term().drop_answers(self.memory.scope.namespace, key or None), None)
        return self.tiers.drop(key)

    def rerun(self, name: str, arguments: dict[str, Any]) -> Any:
        """Call a tool past all tiers, for a re-check. Raises KeyError if it is unknown or lacks an argument."""
        tool = self.tools[name]
        try:
            tool.completed(arguments)
        except WrongArguments:  # An ignored one, which was not kept.
            raise KeyError(name) from None
        found = self._checked(tool, tool.key(arguments), self._ask(tool, arguments))
        if found.problems:
            raise ToolError(f"{name}: {found.problems[0]}.")
        return tool.masked(found.result.value)

    def _warn(self, message: str) -> None:
        seen = self._per_thread.__dict__.setdefault("warnings", [])
        if message not in seen:
            seen.append(message)
            _log.warning(message)

    def _or_skip(self, use: Callable[[], T], otherwise: T) -> T:
        """Use a tier. If it fails, warn and go on without it."""
        try:
            return use()
        except (OSError, MemidxError) as error:
            self._warn_of_skipping(error)
            return otherwise

    def _warn_of_skipping(self, error: Exception) -> None:
        self._warn(f"{error} That tier was skipped.")

    def described(self, name: str, options: Mapping[str, Any]) -> Tool:
        """The tool of this name with these options set. It need not be registered."""
        options = dict(options)
        for key in ("ignore", "sensitive"):
            if isinstance(options.get(key), str):  # One name, not its letters.
                options[key] = [options[key]]
        return replace(self.tools.get(name) or Tool(name), **options)

    def short_term(self) -> ShortTermStore:
        return ShortTermStore(state_folder(self.memory.root), self.memory.settings(), self._warn)

    def _slot(self, session: str, turn: str) -> Slot:
        return Slot(self.memory.scope.namespace, session, str(turn), self.memory.scope.branch)

    def answer(self, tool: Tool, arguments: dict[str, Any], session: str, turn: str, may_call: bool) -> Answer:
        """Answer a call from the nearest tier, or else by the tool if `may_call`, and count where it came from."""
        started = time.perf_counter()
        key, slot = tool.key(arguments), self._slot(session, turn)
        self._per_thread.warnings = []
        tier = MISS
        try:
            answer = self._from_tiers(tool, key, arguments, slot)
            if answer is None:
                if not may_call:
                    return Answer(None, MISS, key, warnings=self._per_thread.warnings)
                answer, _ = self._staged(tool, arguments, slot, self._fetch_once(tool, key, arguments))
            tier = answer.tier
            return answer
        finally:
            self.meter.count(tier, seconds=time.perf_counter() - started)

    def _from_tiers(self, tool: Tool, key: str, arguments: dict[str, Any], slot: Slot) -> Answer | None:
        found = self._of_this_turn(tool, key, slot) or self._of_any_turn(tool, key)
        if found is None:
            return None
        answer, is_withdrawn = self._staged(tool, arguments, slot, found)
        if is_withdrawn:
            self.drop(key)
            return None
        return answer

    def _suits(self, tool: Tool, result: CachedResult) -> bool:
        """Whether a cached result meets this tool's rules. A program with other rules may have put it there."""
        settings = self.memory.settings()
        life = lifetime(settings, tool.kind, tool.ttl) or inf
        if min(result.expires, result.fetched + life) <= clock.now():
            return False
        source = self.tools.get(result.tool) or Tool(result.tool)
        if sources.is_blocked((source.name, source.origin), settings.blocked_sources):
            return False
        return result.masked or tool.schema is None or not sanity.schema_faults(result.value, tool.schema)

    def _of_this_turn(self, tool: Tool, key: str, slot: Slot) -> _Found | None:
        """A call's result from short-term memory."""
        artifact = self._or_skip(lambda: self.short_term().answer(slot, key), None)
        if artifact is None:
            return None
        result = result_of(artifact, clock.seconds(artifact.record.expires_at))
        return _Found(SHORT_TERM, result, []) if self._suits(tool, result) else None

    def _of_any_turn(self, tool: Tool, key: str) -> _Found | None:
        """A call's result from L1, L2 or the entries."""
        result = self.tiers.from_l1(key)
        if result and self._suits(tool, result):
            return _Found(L1, result, [])
        result = self.tiers.from_l2(key)
        if result and self._suits(tool, result):
            self.tiers.to_l1(key, result)
            return _Found(L2, result, [])
        evidence = self._or_skip(lambda: self.memory.evidence(key=key), None)
        if not evidence:
            return None
        result = result_of(*evidence[-1])
        return _Found(LONG_TERM, result, []) if self._suits(tool, result) else None

    def _fetch_once(self, tool: Tool, key: str, arguments: dict[str, Any]) -> _Found:
        """Call the tool once for all who want this result now.

        Threads share one flight, its failure too. Processes take turns, and the later ones find the result.
        """
        own: Future[_Found] = Future()
        with self._lock:
            flight = self._flights.setdefault(key, own)
        if flight is not own:
            found = flight.result()
            return found._replace(tier=TOOL if found.problems else L1)
        try:
            with self.tiers.alone(key):
                own.set_result(self._of_any_turn(tool, key) or self._fetch(tool, key, arguments))
        except BaseException as error:
            own.set_exception(error)
        finally:
            with self._lock:
                del self._flights[key]
        return own.result()

    def _fetch(self, tool: Tool, key: str, arguments: dict[str, Any]) -> _Found:
        """Call the tool, or its fallback if it fails or its result is unsound. A sound result is cached."""
        fallback = self.tools.get(tool.fallback)
        try:
            found = self._checked(tool, key, self._ask(tool, arguments))
            needs_fallback = bool(found.problems)
        except ToolError:
            if fallback is None:
                raise
            needs_fallback = True
        if needs_fallback and fallback:
            self.meter.count("fallbacks")
            stand_in = replace(fallback, schema=fallback.schema or tool.schema, kind=tool.kind, ttl=tool.ttl)
            found = self._checked(stand_in, key, self._ask(fallback, arguments))
        if not found.problems:
            self._share(tool, key, found.result)
        return found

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

    def _checked(self, tool: Tool, key: str, value: Any) -> _Found:
        """What a tool has just returned, checked against its schema and for sanity."""
        life = lifetime(self.memory.settings(), tool.kind, tool.ttl) or _DEFAULT_TTL
        result = CachedResult(canonical(value), clock.now(), clock.now() + life, tool.name)
        problems = sanity.schema_faults(result.value, tool.schema) if tool.schema is not None else []
        if tool.sanity and not problems:  # Masked, since its numbers are kept as history.
            problems = sanity.faults(tool.masked(result.value), partial(self._compare_in_series, key))
        self._note_outcome(tool, failed=bool(problems))
        if problems:
            self.meter.count(f"rejected {problems[0].partition(':')[0]}")
        return _Found(TOOL, result, problems)

    def _compare_in_series(self, key: str, numbers: dict[str, float]) -> list[dict[str, float]]:
        """The numbers of this call's earlier results. These are added to them."""
        sample = Sample(f"{self.memory.scope.namespace}\0{key}", os.urandom(8).hex(), numbers)
        try:
            short_term = self.short_term()
            earlier = short_term.earlier_numbers(sample)
            short_term.add_sample(sample)
        except (OSError, MemidxError) as error:
            self._warn_of_skipping(error)
            return []
        return earlier

    def _masked(self, tool: Tool, result: CachedResult) -> CachedResult:
        """A result without what is sensitive to this tool, or to the fallback that gave it."""
        value = self.tools.get(result.tool, tool).masked(tool.masked(result.value))
        return result if value == result.value else result._replace(text=canonical(value), masked=True)

    def _share(self, tool: Tool, key: str, result: CachedResult) -> None:
        self.tiers.to_l1(key, result)
        self.tiers.to_l2(key, self._masked(tool, result))

    def _staged(self, tool: Tool, arguments: dict[str, Any], slot: Slot, found: _Found) -> tuple[Answer, bool]:
        """The answer for a result, which is staged as evidence for citing. Also says if that evidence is withdrawn."""
        tier, result, problems = found
        key = tool.key(arguments)
        is_large = len(result.text) > _LARGEST_STAGED
        if is_large:
            kept = result._replace(text=canonical({"hash": digest(result.text)}))
        else:
            kept = self._masked(tool, result)
        content, details = self._as_evidence(tool, arguments, kept, is_large)
        name, is_withdrawn = None, False
        try:
            artifact, has_been_withdrawn = self.memory.artifact(content, details, "" if is_large else key)
            if tier != SHORT_TERM and not has_been_withdrawn:
                may_answer = not (problems or kept.masked or is_large)
                self.short_term().put(slot, artifact._replace(faults=problems), key if may_answer else "")
            name, is_withdrawn = artifact.record.id, has_been_withdrawn
        except (OSError, MemidxError) as error:
            self._warn_of_skipping(error)
        answer = Answer(result.value, tier, key, name, result.tool, result.masked, problems, self._per_thread.warnings)
        return answer, is_withdrawn

    def _as_evidence(
        self, tool: Tool, arguments: dict[str, Any], kept: CachedResult, is_large: bool
    ) -> tuple[str, Details]:
        """The content and details of the evidence that a call gave this result."""
        inputs = plain(tool.relevant(arguments))
        masked_inputs = tool.masked(inputs)
        origin = self.tools.get(kept.tool, tool).origin
        if not origin and isinstance(inputs.get("url"), str):
            origin = sources.site_of(sources.host_of(inputs["url"]))
        details = Details(
            data=kept.value,
            inputs=inputs if masked_inputs == inputs and not is_large else None,
            origin=origin,
            kind=tool.kind,
            ttl=max(0.001, round(kept.expires - kept.fetched, 3)),
            fetched=clock.fine_stamp(kept.fetched),
            provenance={"tool": kept.tool},
        )
        return f"{kept.tool} {canonical(masked_inputs)[:_QUOTED]} gave {kept.text[:_QUOTED]}", details


def result_of(artifact: Artifact, expires: float) -> CachedResult:
    """The result that a piece of evidence holds. A re-check moves `expires`, and the time of fetching with it."""
    record = artifact.record
    life = clock.seconds(record.expires_at) - clock.seconds(record.fetched_at)
    return CachedResult(canonical(artifact.data), expires - life, expires, record.tool, masked=MASK in record.data_json)
