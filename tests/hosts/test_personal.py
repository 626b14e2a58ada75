import pytest
from helpers import FULL, append, hook, memidx, memidx_json, read, run_hook, write
from helpers.hooks import added_context, output_for_prompt
from helpers.projects import FIRED, event, personal, project

from indexer import Workspace
from indexer.config.folders import config_file
from indexer.text import frames
from indexer.text.size import estimate_tokens

DENTIST = "who is my dentist?"


@pytest.fixture
def mine():
    return personal("My dentist is Dr Okonkwo in Leeds.", "The kiln is fired on Sundays at my studio.")


@pytest.fixture
def shop(tmp_path):
    return Workspace(project(tmp_path / "shop"))


def test_the_projects_passage_comes_first_and_the_personal_one_is_labelled(mine, shop):
    text = added_context(shop, "codex", event(shop.path, prompt=FIRED))
    assert text.index("Saturdays") < text.index("Personal memory") < text.index("Sundays") and str(mine) in text
    assert text.count(frames.OPEN) == 1 and frames.without_echo(text.replace(frames.OPEN, "")).strip() == ""
    added_context(shop, "codex", event(shop.path, "Stop", last_assistant_message="On Saturdays."))
    assert added_context(shop, "codex", event(shop.path, prompt=FIRED)) == ""
    later = added_context(shop, "codex", event(shop.path, prompt=DENTIST))
    assert "Okonkwo" in later and "Personal memory" in later and str(mine) not in later


def test_both_keep_to_the_projects_one_budget(mine, shop):
    append(shop.path, "memidx.toml", "budget = 70\n")
    text = added_context(shop, "codex", event(shop.path, prompt=FIRED))
    assert "Saturdays" in text and "Sundays" not in text and estimate_tokens(text) <= 70
    assert "Sundays" not in memidx(shop.path, "recall", FIRED).stdout
    assert "Sundays" in memidx(shop.path, "recall", FIRED, "--budget", "300").stdout


def test_what_both_say_comes_once(shop):
    write(personal(), {FULL: read(shop.path, FULL)})
    assert added_context(shop, "codex", event(shop.path, prompt=FIRED)).count("cone 6") == 1


def test_its_standing_text_opens_every_session_but_its_index_does_not(mine, shop, tmp_path):
    write(mine, {"MEMORY.md": read(mine).replace("# Memory\n", "# Memory\n\n- Always answer in Chinese.\n")})
    for folder in (shop.path, tmp_path):
        opening = hook("codex", stdin=event(folder, "SessionStart", folder.name))
        assert "Always answer in Chinese." in opening and "Okonkwo" not in opening and "memidx:" not in opening


def test_a_folder_without_memory_gets_it_from_hooks_and_commands_but_writes_only_when_told(mine, tmp_path):
    assert "Okonkwo" in hook("codex", stdin=event(tmp_path, prompt=DENTIST))
    (hit,) = memidx_json(None, "search", "dentist", cwd=tmp_path)["hits"]
    assert hit["label"].startswith("personal") and hit["path"] == str(mine / FULL)
    assert "Okonkwo" in memidx(None, "recall", DENTIST, cwd=tmp_path).stdout
    assert "memidx init" in memidx(None, "add", "fact", "This project uses Bun.", cwd=tmp_path, code=1).stderr


def test_commands_read_both_and_a_program_only_the_workspace_that_it_opened(mine, shop, monkeypatch):
    first, second = memidx_json(shop.path, "search", "kiln")["hits"]
    assert "Saturdays" in first["text"] and "Sundays" in memidx(shop.path, "show", second["id"]).stdout
    assert shop.search("dentist") == [] and "Sundays" not in shop.recall(FIRED).text
    monkeypatch.setenv("MEMIDX_BRANCH", "scout")
    memidx(shop.path, "forget", "--personal", second["id"])
    assert "Sundays" not in read(mine, FULL)


def test_in_openclaw_only_the_owner_gets_it(mine, shop):
    assert "Okonkwo" in output_for_prompt(shop, "openclaw", DENTIST)
    for key in ("agent:main:telegram:direct:999", "agent:main:telegram:group:1"):
        assert "Okonkwo" not in output_for_prompt(shop, "openclaw", DENTIST, context={"sessionKey": key})


def test_a_fault_in_it_costs_the_project_nothing_and_fails_doctor(mine, shop):
    append(mine, "memidx.toml", "budget = 0\n")
    assert "Saturdays" in hook("codex", stdin=event(shop.path, prompt=FIRED))
    assert "was left out" in memidx(shop.path, "search", "kiln").stderr
    assert "personal memory is not recalled" in memidx(shop.path, "doctor", code=1).stdout


def test_it_is_never_made_of_a_project_by_accident(shop, monkeypatch):
    monkeypatch.setenv("MEMIDX_WORKSPACE", str(shop.path))
    assert "init --personal" in memidx(None, "add", "--personal", "fact", "I like tea.", code=1).stderr
    assert "lies inside" in memidx(shop.path / "mine", "init", "--personal", code=1).stderr
    assert ".local/share" in memidx_json(None, "init", "--personal", cwd=shop.path)["path"]
    assert not (shop.path / "mine").exists()


def test_a_folder_of_the_users_choice_is_named_in_their_config_and_followed(tmp_path):
    write(config_file().parent, {"config.toml": "# Mine.\nallow_hosts = []\n\n[cue_commands]\nlocal = ['x']\n"})
    write(tmp_path / "me", {FULL: "## Dentist\n\nMy dentist is Dr Okonkwo.\n"})
    memidx(tmp_path / "me", "init", "--personal")
    assert config_file().read_text().startswith("# Mine.\n")
    memidx((tmp_path / "me").rename(tmp_path / "myself"), "status")
    assert "Okonkwo" in hook("codex", stdin=event(tmp_path, prompt=DENTIST))
    write(config_file().parent, {"config.toml": ""})
    assert run_hook("codex", stdin=event(tmp_path, prompt=DENTIST)) == {}


def test_why_tells_of_both_and_an_id_leads_to_its_own_memory(mine, shop):
    added_context(shop, "codex", event(shop.path, prompt=DENTIST))
    personal_part = memidx_json(shop.path, "why")["personal"]
    assert personal_part["tokens"] > 0 and "From the personal memory" in memidx(shop.path, "why").stdout
    memidx(shop.path, "correct", personal_part["turns"][0]["added"][0]["id"][:8], "My dentist is Dr Wu in York.")
    assert "Dr Wu" in read(mine, FULL) and "Dr Wu" not in read(shop.path, FULL)
    added_context(shop, "codex", event(shop.path, prompt="how many cones does pottery need?"))
    assert memidx_json(shop.path, "why")["personal"] is None
