"""Fits the weights in indexer/recall/weights.py, and prints them. It needs SciPy.

python benchmarks/fit.py SESSIONS_FOLDER DATA_FOLDER [--cues] [--held-out]

With --cues, it fits the weights of cues alone, on the sessions with their cues. Without, it fits all the others.
With --held-out, it then replays each project's sessions with weights that were fitted without that project.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sessions
from datasets import Record, records, scratch_home
from quality import in_sessions
from replay import Pool
from scipy.optimize import minimize
from scipy.special import expit, softmax

from indexer import Workspace
from indexer.conversation.turns import plan_turn, record_reply, record_turn
from indexer.recall.context import Context
from indexer.recall.need import judge_need
from indexer.recall.packing import Delivery
from indexer.recall.ranking import weighed
from indexer.recall.turn import TurnPlan
from indexer.recall.weights import FITTED_SIGNALS, NEED
from indexer.workspace import open_workspace_of

# Against a turn of a working session. The public conversations have many more turns, and all of them need a note.
_PUBLIC_TURN, _OFF_TOPIC_TURN = 0.04, 0.3
_TURNS_TAKEN = 900
_FOUND_WITHIN = 10  # A needed block that ranks lower could not have been added, so it says nothing about the need.
_PENALTY = 0.02  # On the square of each weight.
_OF_CUES = ("cues", "cues at hand")


class Example(NamedTuple):
    source: str
    weight: float
    needs_nothing: bool
    wanted: set[int]
    context: Context
    plan: TurnPlan


def _examples(source: str, weight: float, workspace: Workspace, turns: list[Record]) -> Iterator[Example]:
    """Each turn has `wanted`, the numbers of its blocks, and `needs_nothing`."""
    workspace.set_topic(None)
    for turn in turns:
        session = f"{source}/{turn['conversation']}"
        with open_workspace_of(workspace).call() as call:
            planned = plan_turn(call, turn["message"], session, False, Delivery())
            plan, context = planned.plan, planned.conversation.context(planned.conversation.ledger())
            record_turn(call, planned)
            record_reply(call, turn.get("reply") or "", session)
        if turn["wanted"] or turn["needs_nothing"]:
            yield Example(source, weight, turn["needs_nothing"], turn["wanted"], context, plan)


def session_examples(scratch: Path, projects: list[sessions.Project], cues: bool) -> Iterator[Example]:
    for project in projects:
        workspace = sessions.cued_workspace(scratch, project, cues)
        view = sessions.view_of(workspace)
        turns = [
            {**turn, "wanted": sessions.blocks_at(view, turn["gold"]), "needs_nothing": turn["label"] == "none"}
            for turn in project.turns
        ]
        yield from _examples(project.name, 1, workspace, turns)


def _pool_examples(source: str, pool: Pool, turns: list[Record], replies: bool = True) -> Iterator[Example]:
    numbers: dict[str, set[int]] = {}
    for number, row in sessions.view_of(pool.workspace).live.items():
        numbers.setdefault(pool.at_line[row.start_line], set()).add(number)
    labelled = []
    for turn in turns:
        texts = pool.wanted(turn) if turn["kind"] == "grounded" else ()
        wanted = {number for text in texts for number in numbers.get(text, ())}
        labelled.append(
            {**turn, "wanted": wanted, "needs_nothing": False, "reply": turn.get("reply") if replies else ""}
        )
    return _examples(source, _PUBLIC_TURN, pool.workspace, labelled)


def public_examples(scratch: Path, data: Path) -> Iterator[Example]:
    """Conversations that lean on the turn before, questions that stand alone, and questions on other subjects."""
    questions = [turn for turn in records(data, "locomo", "turns") if turn["kind"] == "grounded"]
    for name in ("doc2dial-switch", "kdconv", "crosswoz"):
        pool, turns = Pool(scratch, records(data, name, "blocks")), records(data, name, "turns")
        yield from _pool_examples(name, pool, turns[:_TURNS_TAKEN])
        if name != "crosswoz":  # There, only the replies name the place that is meant.
            yield from _pool_examples(f"{name}, no replies", pool, turns[_TURNS_TAKEN : 2 * _TURNS_TAKEN], False)
        if name == "doc2dial-switch":
            strange = [{**q, "wanted": set(), "needs_nothing": True} for q in random.Random(0).sample(questions, 300)]
            yield from _examples("other subjects", _OFF_TOPIC_TURN, pool.workspace, strange)
    pool = Pool(scratch, records(data, "drcd", "blocks"))
    yield from _pool_examples("drcd", pool, in_sessions(records(data, "drcd", "turns"))[:300])
    for name, blocks in groupby(records(data, "locomo", "blocks"), lambda block: block["workspace"]):
        pool, own = Pool(scratch, list(blocks)), [turn for turn in questions if turn["workspace"] == name]
        yield from _pool_examples("locomo", pool, own[::2], False)
        yield from _pool_examples("locomo, in sessions", pool, in_sessions(own[1::2]), False)


def fit_signals(examples: list[Example], names: list[str]) -> None:
    """Makes the wanted blocks' share of the odds as large as it can be."""
    turns = [(e, e.plan.ranking.candidates) for e in examples if e.plan.ranking]
    turns = [(e, candidates) for e, candidates in turns if any(c.number in e.wanted for c in candidates)]
    most = max(len(candidates) for _, candidates in turns)
    values = np.zeros((len(turns), most, len(names)))
    offset, is_wanted = np.full((len(turns), most), -np.inf), np.zeros((len(turns), most))
    for row, (example, candidates) in enumerate(turns):
        for column, candidate in enumerate(candidates):
            values[row, column] = [candidate.values[name] for name in names]
            offset[row, column] = sum(value for name, value in candidate.signals.items() if name not in names)
            is_wanted[row, column] = candidate.number in example.wanted
    importance = np.array([example.weight for example, _ in turns])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(values @ weights + offset, axis=1)
        wanted = (shares * is_wanted).sum(axis=1) + 1e-12
        slope = np.einsum("t,tc,tcs->s", importance, shares - shares * is_wanted / wanted[:, None], values)
        return -importance @ np.log(wanted) + _PENALTY * weights @ weights, slope + 2 * _PENALTY * weights

    # No signal may count against a block.
    result = minimize(loss, np.ones(len(names)), jac=True, bounds=[(0, None)] * len(names))
    FITTED_SIGNALS.update(zip(names, result.x.round(2).tolist(), strict=True))


def fit_need(examples: list[Example], names: list[str]) -> None:
    """Logistic regression, on the turns that no rule decides."""
    rows, offsets, is_needed, importance = [], [], [], []
    for example in examples:
        if ranking := example.plan.ranking:
            ranking.candidates = weighed(ranking.match, ranking.candidates)
            signs = judge_need(ranking, example.context, example.plan.message).signs
            is_found = any(candidate.number in example.wanted for candidate in ranking.candidates[:_FOUND_WITHIN])
            if signs and (is_found or example.needs_nothing):
                rows.append([signs[name] for name in names])
                offsets.append(sum(NEED[name] * value for name, value in signs.items() if name not in names))
                is_needed.append(is_found)
                importance.append(example.weight)
    signs, needed, weight = np.array(rows), np.array(is_needed), np.array(importance)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = signs @ weights + offsets
        slope = signs.T @ (weight * (expit(odds) - needed)) + 2 * _PENALTY * weights
        return weight @ (np.logaddexp(0, odds) - needed * odds) + _PENALTY * weights @ weights, slope

    NEED.update(zip(names, minimize(loss, np.zeros(len(names)), jac=True).x.round(2).tolist(), strict=True))


def fit(examples: list[Example], cues: bool) -> None:
    """The weights of cues are fitted apart, so that they change nothing for a workspace without any."""
    fit_signals(examples, [name for name in FITTED_SIGNALS if (name in _OF_CUES) == cues])
    fit_need(examples, [name for name in NEED if (name in _OF_CUES) == cues])


def print_held_out(scratch: Path, projects: list[sessions.Project], examples: list[Example], cues: bool) -> None:
    for group, members in groupby(projects, key=lambda project: project.group):
        of_group = []
        for project in members:
            fit([example for example in examples if example.source != project.name], cues)
            workspace = sessions.cued_workspace(scratch, project, cues)
            played = list(sessions.judged(project, sessions.through_the_hook(workspace, project)))
            sessions.print_figures(f"  {project.name}", played)
            of_group += played
        sessions.print_figures(f"{group}: held out", of_group)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cues", action="store_true")
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()
    projects = sessions.projects(options.sessions)
    with scratch_home() as scratch:
        examples = list(session_examples(scratch, projects, options.cues))
        if not options.cues:  # The public conversations have none.
            examples += public_examples(scratch, options.data)
        fit(examples, options.cues)
        print(f"FITTED_SIGNALS = {FITTED_SIGNALS}\nNEED = {NEED}", flush=True)
        if options.held_out:
            print_held_out(scratch, projects, examples, options.cues)


if __name__ == "__main__":
    main()
