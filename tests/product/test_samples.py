import json
import shutil

import pytest
from helpers import SAMPLES, commit, fits_budget, git, read, tree

from indexer import Workspace

every_sample = pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir() if path.is_dir()))


@pytest.fixture
def sample(name, root):
    shutil.copytree(SAMPLES / name, root, dirs_exist_ok=True)
    return root


def assert_queries_pass(workspace):
    for case in json.loads(read(workspace.path, "expect.json"))["queries"]:
        assert case["must_contain"] in workspace.search(case["query"])[0].text, case["query"]


@every_sample
def test_queries_pass_and_every_line_is_accounted_for(sample):
    workspace = Workspace.init(sample)
    assert_queries_pass(workspace)
    report = workspace.init_report
    assert 0 < report.lines == report.lines_kept == report.lines_searchable


@every_sample
def test_queries_pass_with_a_pure_index_too(sample):
    (sample / "memidx.toml").write_text("inline_chars = 0\n")
    before = tree(sample)
    workspace = Workspace.init(sample)
    assert_queries_pass(workspace)
    report = workspace.init_report
    assert report.lines == report.lines_kept == report.lines_searchable
    assert workspace.sync(check=True).in_sync
    workspace.undo()
    assert tree(sample) == before


@every_sample
def test_dry_run_writes_nothing_and_foretells_init(sample, private_home):
    before = tree(sample)
    foretold = Workspace.init(sample, dry_run=True).init_report
    assert tree(sample) == before and not tree(private_home)
    done = Workspace.init(sample).init_report
    assert (foretold.moves, foretold.tokens_after) == (done.moves, done.tokens_after)
    assert set(foretold.changed) == set(done.changed)


@every_sample
def test_second_init_changes_nothing(sample):
    Workspace.init(sample)
    once = tree(sample)
    assert Workspace.init(sample).init_report.changed == []
    assert tree(sample) == once


@every_sample
@pytest.mark.parametrize("way_back", ["undo", "eject"])
def test_leaving_gives_back_the_exact_bytes(sample, way_back):
    before = tree(sample)
    workspace = Workspace.init(sample)
    workspace.recall("where is the spare key kept?")
    getattr(workspace, way_back)()
    assert tree(sample) == before


@every_sample
def test_check_passes_in_a_fresh_clone(sample, tmp_path):
    Workspace.init(sample)
    commit(sample)
    git(tmp_path, "clone", "-q", str(sample), "clone")
    assert Workspace(tmp_path / "clone").sync(check=True).in_sync


@pytest.mark.parametrize("name", ["hermes-section-sign", "legacy-big5"])
def test_hermes_and_doubtful_files_are_never_written(sample):
    before = (sample / "MEMORY.md").read_bytes()
    Workspace.init(sample).sync()
    assert (sample / "MEMORY.md").read_bytes() == before


@pytest.mark.parametrize("name", ["oversized-task-groups"])
def test_the_standing_rule_on_the_last_line_stays(sample):
    report = Workspace.init(sample).init_report
    assert fits_budget(sample) and report.cost.index < report.cost.notes / 2
    assert "Never lend the meteorite" in read(sample)


@pytest.mark.parametrize("name", ["claude-link-index"])
def test_hand_written_index_lines_are_aliases_and_not_listed_again(sample):
    workspace = Workspace.init(sample)
    assert workspace.init_report.layout == "flat"
    assert read(sample).count("user_role.md") == 1 and "(reference_projection.md)" in read(sample)
    assert workspace.search("database habits")[0].path == "feedback_migrations.md"


@pytest.mark.parametrize("name", ["zh-hant-index-and-full"])
def test_rows_of_a_keyword_table_are_aliases(sample):
    workspace = Workspace.init(sample)
    assert "[五、房租](MEMORY_FULL.md)" in read(sample) and "[一、烘豆紀錄]" not in read(sample)
    assert "一爆後九十秒" in workspace.search("曲線")[0].text
    assert workspace.topic().topic == "冬季菜單"


@pytest.mark.parametrize("name", ["powershell-utf16"])
def test_utf16_stays_utf16(sample):
    before = (sample / "MEMORY.md").read_bytes()
    workspace = Workspace.init(sample)
    after = (sample / "MEMORY.md").read_bytes()
    assert after.startswith(before) and "<!-- memidx:begin -->\r\n" in after.decode("utf-16")
    assert "grey cabinet" in workspace.search("eyepieces")[0].text


@pytest.mark.parametrize("name", ["openclaw-dreaming"])
def test_markdown_that_is_left_out_is_named(sample):
    assert Workspace.init(sample).init_report.left_out == ["DREAMS.md"]
