from html.parser import HTMLParser

import pytest
from helpers import FIVE_TOPICS, FULL, OLLAMA, read, write
from helpers.turns import talk

from indexer import MemidxError


def test_the_page_is_self_contained_and_shows_text_as_text(adopt, root, tmp_path):
    name = '<img src=x onerror="a()"> 茶 $title'
    ws = adopt({FULL: f"{FIVE_TOPICS}\n## {name}\n\nA quokka, wallabies, bandicoots, platypuses and kookaburras.\n"})
    talk(ws, "quokka <script>b()</script>", *[OLLAMA] * 4)
    ws.review(html=tmp_path / "page.html")
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), text.append
    parser.feed(read(tmp_path, "page.html"))
    assert name in text and "quokka <script>b()</script>" in text
    assert [tag for tag, _ in tags if tag in ("script", "img", "link")] == ["script"]
    assert "script-src 'sha256-" in read(tmp_path, "page.html") and "url(" not in read(tmp_path, "page.html")


def test_a_note_that_is_called_review_is_not_overwritten(ws, root):
    write(root, {"memory/REVIEW.md": "# My yearly review\n"})
    with pytest.raises(MemidxError, match="Rename it"):
        ws.review()
    assert read(root, "memory/REVIEW.md") == "# My yearly review\n"
