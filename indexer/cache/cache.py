"""`Workspace.cache`, as programs use it. `answering.py` does the work."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

from indexer.cache.answering import Answer, Answerer, result_of
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_SESSION
from indexer.storage.meter import Stats
from indexer.verify.artifacts import lifetime

P = ParamSpec("P")


class Cache:
    """Calls a program's tools, and answers from earlier results while those are fresh."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer

    def register(self, name: str, function: Callable[..., Any], **options: Any) -> None:
        """Make a tool known. It is called with keyword arguments, and returns JSON data."""
        tool = self._answerer.described(name, {**options, "function": function})
        tool.require_callable()
        lifetime(self._answerer.memory.settings(), tool.kind, tool.ttl)  # Refuses a wrong one now, and not in a call.
        self._answerer.tools[name] = tool

    def tool(
        self, name: str = "", *, session: str = DEFAULT_SESSION, **options: Any
    ) -> Callable[[Callable[P, Any]], Callable[P, Answer]]:
        """Register a function, and send its calls through the cache."""
        if not isinstance(name, str):
            raise MemidxError("The decorator needs its brackets: @ws.cache.tool()")

        def decorate(function: Callable[P, Any]) -> Callable[P, Answer]:
            own_name = name or f"{function.__module__}.{function.__qualname__}"
            signature = inspect.signature(function)
            if "<" in own_name and not name:  # Each function that a factory makes would have the same one.
                raise MemidxError(f"{own_name}: an inner function needs a name of its own. Give the decorator one.")
            self.register(own_name, function, **options)

            @wraps(function)
            def cached(*positional: P.args, **named: P.kwargs) -> Answer:
                arguments = signature.bind_partial(*positional).arguments | named
                return self.call(own_name, arguments, session=session)

            return cached

        return decorate

    def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, session: str = DEFAULT_SESSION, turn: str = ""
    ) -> Answer:
        """Answer a call of a registered tool from the nearest tier, and only then by the tool itself."""
        if name not in self._answerer.tools:
            raise MemidxError(f"No tool is called {name!r}. Register it first.")
        tool = self._answerer.tools[name]
        return self._answerer.answer(tool, tool.completed(arguments or {}), session, turn, may_call=True)

    def get(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        session: str = DEFAULT_SESSION,
        turn: str = "",
        **options: Any,
    ) -> Answer:
        """Like `call`, but never asks the tool."""
        tool = self._answerer.described(name, options)
        return self._answerer.answer(tool, tool.completed(arguments or {}), session, turn, may_call=False)

    def put(
        self,
        name: str,
        arguments: Mapping[str, Any],
        value: Any,
        *,
        session: str = DEFAULT_SESSION,
        turn: str = "",
        **options: Any,
    ) -> Answer:
        """Hand in a result that was got elsewhere. It is checked like any other."""
        tool = self._answerer.described(name, options)
        return self._answerer.put(tool, tool.completed(arguments), value, session, turn)

    def warm(self, topic: str) -> int:
        """Load a topic's fresh evidence into L1 and L2, ahead of a turn. Returns how many results that was."""
        found = self._answerer.memory.evidence(topic=topic)
        for artifact, expires in found:
            result = result_of(artifact, expires)
            self._answerer.tiers.to_l1(artifact.record.input_hash, result)
            self._answerer.tiers.to_l2(artifact.record.input_hash, result)
        return len(found)

    def stats(self) -> Stats:
        return self._answerer.meter.stats()

    def clear(self) -> int:
        """Empty this namespace's tiers, but for the entries. Returns how many results L2 held."""
        self._answerer.short_term().drop_answers(self._answerer.memory.scope.namespace)
        return self._answerer.tiers.empty()
