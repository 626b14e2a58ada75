import json
import re
import shutil
import subprocess
import sys

import pytest
from helpers import BACKUPS, FULL, append, edit, memidx, memidx_json, payload, read, sections, state, tree, write
from helpers.hooks import added_context
from helpers.projects import personal

from indexer import MemidxError
from indexer.adapters.openclaw_settings import how_to_allow_tools
from indexer.config.folders import state_folder
from indexer.hosts.chat_tools import answer

READING = ["memidx_search", "memidx_show"]
ALL = [*READING, "memidx_add", "memidx_correct"]
CONFIG = {
    "session": {"groupScope": "main"},
    "commands": {"ownerAllowFrom": ["telegram:111"]},
    "plugins": {"entries": {"memidx": {"hooks": {"allowConversationAccess": True}}}},
}
OWNER = {"channel": "telegram", "chatId": "111", "senderId": "111"}
GUEST = {"channel": "telegram", "chatId": "999", "senderId": "999"}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def turn(root, context=()):
    record = payload("openclaw", "before_prompt_build.local", root)
    return {**record, "ctx": {**record["ctx"], **dict(context)}, "config": CONFIG}


def use(root, tool, context=(), **arguments):
    return answer("openclaw", str(root), {**turn(root, context), "tool": f"memidx_{tool}", "arguments": arguments})[
        "text"
    ]


@pytest.mark.parametrize(
    ("context", "tools"),
    [
        ({}, ALL),
        (OWNER, ALL),
        (GUEST, READING),
        ({**OWNER, "chatId": "-42"}, []),
        ({"sessionKey": "agent:main:slack:channel:c"}, []),
        ({"sessionKey": "agent:main:dashboard:incognito-1"}, []),
        ({"sessionKey": None}, []),
        ({"trigger": "heartbeat"}, []),
        ({"inputProvenance": {"kind": "inter_session"}}, []),
        ({"agentId": "family", "workspaceDir": "/elsewhere"}, []),
    ],
    ids=str,
)
def test_a_turn_can_call_only_the_tools_that_it_is_offered(ws, root, context, tools):
    assert answer("openclaw", str(root), turn(root, context)) == {"tools": tools}
    before = tree(root)
    for tool in set(ALL) - set(tools):
        with pytest.raises(MemidxError, match="Only the owner" if tools else "closed to this turn"):
            use(root, tool.removeprefix("memidx_"), context, query="restic", content="The bank is Fernhill.")
    assert tree(root) == before


def test_a_passage_that_was_found_can_be_corrected(ws, root):
    assert use(root, "add", content="The van is serviced on Mondays.", cues=["lorry"]).startswith("Stored")
    assert use(root, "add", content="The van is serviced on Mondays.").startswith("Known already")
    (name,) = re.findall(r"id (\w+)", use(root, "search", query="lorry"))
    assert "Struck out: The van" in use(root, "correct", id=name, right="The van is serviced on Fridays.")
    assert [entry.content for entry in ws.get("van")] == ["The van is serviced on Fridays."]
    assert "May contradict" in use(root, "add", content="The van is not serviced on Fridays.")
    assert use(root, "search", query="zeppelin").startswith("Nothing found")
    with pytest.raises(MemidxError, match="Give `content` as text"):
        use(root, "add", content=["The van"])


def test_show_counts_for_its_own_session_and_keeps_to_its_size(ws, root):
    added_context(ws, "openclaw", turn(root))
    ws.recall(BACKUPS, "another")
    assert "solenoid" in use(root, "show", id_or_topic="Greenhouse")
    assert state(root)["turns"][-1]["sections_hit"] == ["Ollama fallback", "Greenhouse"]
    append(root, FULL, "\n" + sections(1, lines=900))
    shown = use(root, "show", id_or_topic="Subject 0")
    assert len(shown) < 12_500 and re.search(rf"\n\d+ more left out, from {FULL}:\d+ on\.$", shown)


def test_only_the_owner_reads_the_personal_memory(ws, root):
    personal("My dentist is Dr Okonkwo in Leeds.")
    found = use(root, "search", OWNER, query="dentist")
    assert "Okonkwo" in found and "Okonkwo" not in use(root, "search", GUEST, query="dentist")
    with pytest.raises(MemidxError, match="No block or topic"):
        use(root, "show", GUEST, id_or_topic=re.findall(r"id (\w+)", found)[0])


def test_no_tools_with_hooks_off_or_after_eject(ws, root, monkeypatch):
    monkeypatch.setenv("MEMIDX_HOOKS", "off")
    assert answer("openclaw", str(root), turn(root)) == {"tools": []}
    memidx(root, "eject")
    with pytest.raises(MemidxError, match="not adopted"):
        answer("openclaw", str(root), turn(root))


@pytest.fixture
def plugin(ws, root):
    memidx(root, "connect", "openclaw")
    return state_folder(root) / "openclaw-plugin"


def in_node(plugin, root, steps):
    """What some JavaScript returns, with the plugin loaded as OpenClaw loads it."""
    script = f"""
        const on = {{}}, {{event, ctx, config}} = {json.dumps(turn(root))};
        let factory, middleware;
        (await import({json.dumps((plugin / "index.js").as_uri())})).default.register({{
            config, on: (name, f) => on[name] = f, registerTool: (f) => factory = f,
            registerAgentToolResultMiddleware: (f) => middleware = f,
        }});
        const names = (given) => factory({{...ctx, ...given}})?.map((tool) => tool.name) ?? null;
        const outcome = (tool, args) => tool.execute("1", args).then((r) => r.content[0].text, (e) => e.message);
        console.log(JSON.stringify(await (async () => {{ {steps} }})()));"""
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script]))


@needs_node
def test_the_plugin_offers_tools_by_chat_sender_and_consent(plugin, root):
    steps = """
        const from = (id, to) => names({messageChannel: "telegram", requesterSenderId: id, deliveryContext: {to}});
        const offers = [names(), from("111", "telegram:111"), from("999", "telegram:999"), from("111", "telegram:-42")];
        offers.push(names({sessionKey: "agent:main:telegram:group:42"}));
        delete config.plugins;
        return [...offers, names()];"""
    assert in_node(plugin, root, steps) == [ALL, ALL, READING, None, None, None]
    assert json.loads(read(plugin, "openclaw.plugin.json"))["contracts"]["tools"] == ALL


@needs_node
def test_the_plugin_runs_a_tool_only_within_a_persons_turn(plugin, root):
    steps = """
        const [search] = factory(ctx), ask = () => outcome(search, {query: "restic"}), outcomes = [await ask()];
        await on.before_prompt_build(event, {...ctx, trigger: "heartbeat"});
        outcomes.push(await ask());
        await on.before_prompt_build(event, ctx);
        await on.agent_end({}, {...ctx, runId: "the one before"});
        outcomes.push(await ask());
        await on.agent_end({}, ctx);
        return [...outcomes, await ask()];"""
    before, in_heartbeat, in_turn, after = in_node(plugin, root, steps)
    assert "02:30" in in_turn and before == in_heartbeat == after == "Memory is closed to this turn."


@needs_node
@pytest.mark.parametrize(
    ("command", "error"),
    [
        (["/no/such/program"], "could not be run (ENOENT)"),
        ([sys.executable, "-c", "import time; time.sleep(60)"], "did not answer within 0.3 seconds"),
    ],
)
def test_a_tool_that_fails_says_why(plugin, root, command, error):
    edit(plugin, "index.js", "TOOL_TIME_OUT_MS = 30000", "TOOL_TIME_OUT_MS = 300")
    steps = f"""
        const [search] = factory(ctx);
        (await import("node:fs")).writeFileSync(
            {json.dumps(str(plugin / "tool-command.json"))}, JSON.stringify({json.dumps(command)}));
        return [await outcome(search, {{query: "restic"}}), names({{sessionKey: "agent:main:other"}})];"""
    outcome, offered = in_node(plugin, root, steps)
    assert error in outcome and "memidx doctor" in outcome and offered is None


@needs_node
def test_the_plugin_adds_a_lesson_to_a_result_once_and_only_in_a_private_turn(ws, plugin, root):
    ws.add("procedure", "Never edit kiln_profile.yaml by hand, as the controller overwrites it.")
    steps = f"""
        const result = {{content: [{{type: "text", text: "cone: 6"}}]}}, results = [];
        const call = {{toolName: "read", toolCallId: "1", args: {{path: "kiln_profile.yaml"}}, result}};
        const others = [{{channel: "slack", chatId: "C1"}}, {{inputProvenance: {{kind: "inter_session"}}}}];
        for (const other of [...others, {{trigger: "heartbeat"}}, {{}}, {{}}]) {{
            await on.before_prompt_build({{...event, prompt: "{BACKUPS}"}}, {{...ctx, ...other}});
            results.push((await middleware(call, {{sessionKey: ctx.sessionKey}}))?.result.content);
        }}
        return results;"""
    *withheld, (own, lesson), again = in_node(plugin, root, steps)
    assert withheld == [None] * 3 and own["text"] == "cone: 6" and "by hand" in lesson["text"] and again is None


def test_a_plugin_without_tools_is_no_fault_and_connect_renews_it(plugin, root, private_home):
    edit(private_home, ".openclaw/openclaw.json", '"enabled"', '"hooks": {"allowConversationAccess": true}, "enabled"')
    new = tree(plugin)
    for name in ("tools.json", "tool-command.json"):
        (plugin / name).unlink()
    write(plugin, {"index.js": "// Earlier.\n", "openclaw.plugin.json": '{"id": "memidx"}'})
    assert "are out of date" in memidx(root, "doctor").stdout
    memidx(root, "connect", "openclaw")
    assert tree(plugin) == new


SANDBOXED = {"defaults": {"sandbox": {"mode": "all"}}}


@pytest.mark.parametrize(
    ("tools", "agents", "setting"),
    [
        ({}, {}, ""),
        ({"profile": "full", "deny": ["browser"]}, {}, ""),
        ({"profile": "coding"}, {}, "tools.alsoAllow"),
        ({"profile": "coding", "alsoAllow": ["group:plugins"]}, {}, ""),
        ({"profile": "coding"}, {"entries": {"main": {"tools": {"profile": "full"}}}}, ""),
        ({"profile": "coding"}, {"entries": {"main": {"tools": {"alsoAllow": []}}}}, "main.tools.alsoAllow"),
        ({"allow": ["read"]}, {}, "tools.allow"),
        ({"allow": ["read", "memidx_*"]}, {}, ""),
        ({"deny": ["group:plugins"]}, {}, "tools.deny"),
        ({}, SANDBOXED, "tools.sandbox.tools.alsoAllow"),
        ({"sandbox": {"tools": {"alsoAllow": ["memidx"]}}}, SANDBOXED, ""),
    ],
)
def test_the_setting_that_withholds_the_tools_is_named(private_home, tools, agents, setting):
    write(private_home, {".openclaw/openclaw.json": json.dumps({"tools": tools, "agents": agents})})
    assert f"{setting} in " in how_to_allow_tools() if setting else not how_to_allow_tools()


def test_connect_and_doctor_pass_that_on(ws, root, private_home):
    write(private_home, {".openclaw/openclaw.json": json.dumps({**CONFIG, "tools": {"profile": "messaging"}})})
    assert "tools.alsoAllow" in memidx_json(root, "connect", "openclaw")["steps"][0]
    assert "tools.alsoAllow" in memidx(root, "doctor").stdout
