"""Short ways to add, find and decide on entries."""

from indexer import Workspace
from indexer.learn import extracting
from indexer.workspace import open_workspace_of

KEY = "sk-" + "Ab3" * 8


def contents(entries):
    return [entry.content for entry in entries]


def first_hit_id(ws, words):
    return ws.search(words)[0].id


def notice(ws, message, attempt=""):
    with open_workspace_of(ws).call() as call:
        extracting.learn_from(call, message, attempt)


def offered(ws, action):
    return [proposal for proposal in ws.review().proposals if proposal.action == action]


def on_branch(ws, branch, **options):
    return Workspace(ws.path, branch=branch, **options)


def origins(ws):
    return {entry.content: entry.origin for entry in ws.list_entries()}


def decide_trust(ws, text, accept):
    (proposal,) = [p for p in ws.review().proposals if p.action == "trust" and text in p.why]
    result = ws.apply_review([proposal.id]) if accept else ws.apply_review([], dismiss=[proposal.id])
    assert not result.refused
