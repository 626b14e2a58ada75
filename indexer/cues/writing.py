"""`cues write`: has the user's own agent write the cues of every pending passage, a batch at a time."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from indexer.adoption import require_not_left
from indexer.call import Call, OpenWorkspace, read_only
from indexer.config.folders import state_folder
from indexer.cues import commands
from indexer.cues.agents import agent_named
from indexer.cues.model import CuesWritten, Passage
from indexer.cues.pending import needs_cues, passage_at, pending
from indexer.cues.requests import batches, cues_in, request_for
from indexer.cues.running import NoAnswer, answer_of, program_path, quoted
from indexer.errors import readable_errors
from indexer.storage.locks import locked
from indexer.sync.cue_files import require_writable
from indexer.text.size import estimate_tokens

_FAILURES_IN_A_ROW = 3
_FEW = 10  # Passages. So many may well need no cues, all of them.

Progress = Callable[[CuesWritten], None]


class Job(NamedTuple):
    agent: str
    languages: list[str]
    limit: int | None
    again: bool


def write(workspace: OpenWorkspace, job: Job, dry_run: bool, progress: Progress) -> CuesWritten:
    """Each batch is stored as it comes, and no lock on the notes is held meanwhile. A second run does what is left."""
    agent = agent_named(job.agent)
    with workspace.call() as call:
        require_not_left(call.root)
        todo = pending(call, job.limit, job.languages, job.again)
        require_writable(call.files())
    planned = list(batches(todo.passages))
    tokens = sum(estimate_tokens(request_for(todo.instructions, batch)) for batch in planned)
    report = CuesWritten(agent.command, todo.languages, len(todo.passages), tokens, len(planned))
    if dry_run or not planned:
        return report
    program = program_path(agent.command[0])
    progress(report)
    warnings = list(workspace.warnings)
    failures_in_a_row = 0
    with (
        readable_errors(),
        locked(state_folder(workspace.root) / "cues.lock", 0, "writing cues for this workspace"),
        # An agent reads the instructions and settings of the folder that it starts in.
        tempfile.TemporaryDirectory(prefix="memidx-") as folder,
    ):
        command = [program, *agent.command[1:], *agent.arguments(program, Path(folder))]
        for number, batch in enumerate(planned, 1):
            stored, failure = 0, ""
            with workspace.call() as call:
                passages = _still_pending(call, batch, job.again)
            try:
                stored, failure = _write_batch(workspace, todo.instructions, passages, command, Path(folder))
                failures_in_a_row = 0
            except NoAnswer as error:
                failure = str(error)
                failures_in_a_row += 1
            warnings += workspace.warnings
            failures = [*report.failures, f"Request {number}: {failure}"] if failure else report.failures
            report = replace(report, done=number, stored=report.stored + stored, failures=failures)
            progress(report)
            if failures_in_a_row == _FAILURES_IN_A_ROW:  # The rest would only be sent in vain.
                break
    workspace.warn(*warnings)
    return report


def _write_batch(
    workspace: OpenWorkspace, instructions: str, passages: list[Passage], command: list[str], folder: Path
) -> tuple[int, str]:
    """Returns how many passages got their cues, and what fell short."""
    if not passages:
        return 0, ""
    answer = answer_of(command, request_for(instructions, passages), folder)
    cues = cues_in(answer, {passage.id for passage in passages})
    # A model that finds nothing to say about a whole batch has not done the job, and "needs none" would be for good.
    if not cues or (len(cues) > _FEW and not any(cues.values())):
        raise NoAnswer(f"The answer held no cues in the form that was asked for. It ended: {quoted(answer)}")
    with workspace.call() as call:
        lines = [(f"The answer for {name}", {"id": name, "cues": given}) for name, given in cues.items()]
        stored = commands.add(call, lines, commands.IN_BATCHES).passages
    left = len(passages) - stored
    return stored, f"The answer had no usable cues for {left} of its {len(passages)} passages." if left else ""


@read_only
def _still_pending(call: Call, batch: list[Passage], again: bool) -> list[Passage]:
    """The batch as it is now. A run is long, and a note may have been made private or forgotten since it began."""
    view = call.view()
    numbers = (view.by_id[passage.id] for passage in batch if passage.id in view.by_id)
    return [passage_at(view, number) for number in numbers if needs_cues(view.live[number], again)]
