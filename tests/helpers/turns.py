"""Short ways to hold a conversation and to read what came of it."""


def recalled(ws, message):
    return ws.recall(message, dry_run=True).text


def topics(result):
    return [block.topic for block in result.blocks]


def by_action(review, *actions):
    return {(p.action, p.topic): p for p in review.proposals if p.action in actions or not actions}


def talk(ws, *messages, session="a"):
    for message in messages:
        ws.recall(message, session=session)


BOARD = "when are cards on the task board archived?"


def say(ws, *messages, session="default"):
    return [ws.recall(message, session=session) for message in messages][-1]
