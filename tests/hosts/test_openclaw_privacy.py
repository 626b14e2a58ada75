import json

import pytest
from helpers import BACKUPS, memidx, payload, tree, write
from helpers.hooks import added_context

from indexer.learn import inbox

ROOM = {"channel": "slack", "chatId": "C042", "senderId": "U7"}
OWNER = {"commands": {"ownerAllowFrom": ["telegram:111"]}}


def turn(root, text, context, config=None):
    record = payload("openclaw", "before_prompt_build.local", root, prompt=text)
    record["ctx"].update(context)
    return record if config is None else {**record, "config": config}


def test_an_incognito_thread_leaves_nothing(ws, root, private_home):
    before = tree(root), tree(private_home)
    record = turn(root, f"Remember that I am leaving. {BACKUPS}", {"sessionKey": "agent:main:dashboard:incognito-a1"})
    assert added_context(ws, "openclaw", record, printed=False) == ""
    assert (tree(root), tree(private_home)) == before


@pytest.mark.parametrize("on_disk", [True, False])
@pytest.mark.parametrize(
    "config",
    [{"session": {"groupScope": "main"}}, {"bindings": [{}, {"session": {"groupScope": "main"}}]}],
    ids=["all rooms", "one binding"],
)
def test_a_room_in_the_main_session_gets_no_memory(ws, root, private_home, config, on_disk):
    if on_disk:
        write(private_home, {".openclaw/openclaw.json": f"// Mine.\n{json.dumps(config)}"})

    def is_answered(context):
        return "Restic" in added_context(ws, "openclaw", turn(root, BACKUPS, context, None if on_disk else config))

    assert not is_answered(ROOM)
    assert is_answered({}) and is_answered({"channel": "telegram", "chatId": "111", "senderId": "111"})
    assert is_answered({**ROOM, "sessionKey": "agent:main:slack:direct:u7"})


def test_the_global_session_may_be_a_room(ws, root):
    assert added_context(ws, "openclaw", turn(root, BACKUPS, {**ROOM, "sessionKey": "global"})) == ""
    assert "Restic" in added_context(ws, "openclaw", turn(root, BACKUPS, ROOM))


@pytest.mark.parametrize(
    ("context", "config", "is_owner"),
    [
        ({}, {}, True),
        ({"channel": "webchat", "senderId": "control-ui"}, OWNER, True),
        ({"channel": "telegram", "senderId": "111"}, OWNER, True),
        ({"channel": "telegram", "senderId": "999"}, OWNER, False),
        ({"channel": "discord", "senderId": "111"}, OWNER, False),
        ({"channel": "telegram"}, OWNER, False),
        ({"sessionKey": "agent:main:telegram:direct:999"}, OWNER, False),
        ({"channel": "telegram", "senderId": "111"}, {}, False),
        ({"channel": "whatsapp", "senderId": "+155501"}, {"channels": {"whatsapp": {"allowFrom": ["155501"]}}}, True),
        ({"channel": "telegram", "senderId": "111"}, {"channels": {"telegram": {"allowFrom": [111, 999]}}}, False),
        ({"channel": "telegram", "senderId": "111"}, {"channels": {"telegram": {"allowFrom": ["*"]}}}, False),
    ],
)
def test_only_the_owners_words_are_read_for_things_to_remember(ws, root, context, config, is_owner):
    added_context(ws, "openclaw", turn(root, "Remember that my bank is Fernhill.", context, config))
    assert bool(inbox.waiting(root)) == is_owner


def test_doctor_says_what_these_settings_cost(ws, root, private_home):
    settings = {"session": {"groupScope": "main"}, "channels": {"slack": {}}}
    write(private_home, {".openclaw/openclaw.json": json.dumps(settings)})
    memidx(root, "connect", "openclaw")
    report = memidx(root, "doctor", code=1).stdout
    assert "Rooms share the main session" in report and "commands.ownerAllowFrom" in report
