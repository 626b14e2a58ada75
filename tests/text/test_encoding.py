import pytest

from indexer.errors import MemidxError
from indexer.text.encoding import decode, rewritable
from indexer.text.secrets import mask


@pytest.mark.parametrize(
    "text",
    [
        "",
        "§",
        "✅❌⚠️\n",
        "%PDF-1.4 starts every PDF\n",
        "log \x1b[31mred\x1b[0m\n",
        '<meta charset="gbk"> 备份\n',
        "+/v8 ~{<:Ky~}\n",
        "a pasted \ufffd\n",
        pytest.param("plain words here\n" * 62_000 + "é", id="a megabyte of ASCII first"),
    ],
)
def test_clean_utf8_is_read_as_utf8(text):
    decoded = decode(text.encode())
    assert (decoded.text, decoded.doubt) == (text, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_with_a_byte_order_mark_keeps_its_encoding(encoding):
    decoded = rewritable("a.md", "\ufeff# 記憶 🌿\r\n- café 上面".encode(encoding))
    assert decoded.text == "# 記憶 🌿\r\n- café 上面"
    assert decoded.encode("# 改\n") == "\ufeff# 改\n".encode(encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# 筆記\n\n- 水泵每週檢查一次，許可後才開。\n- 倉庫的鑰匙放在櫃台，下班前要記得歸還。\n", "cp950"),
        ("# 笔记\n\n- 水泵每周检查一次，然后记录。\n- 仓库的钥匙放在柜台，下班前要记得归还。\n", "gbk"),
        ("# メモ\n釉薬は棚の上にあります。使ったら元の場所に戻してください。\n", "cp932"),
    ],
)
def test_a_guessed_encoding_is_read_and_doubted(text, encoding):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text and decoded.doubt


@pytest.mark.parametrize("mark", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_alone_is_an_empty_file(mark):
    decoded = rewritable("a.md", "\ufeff".encode(mark))
    assert decoded.text == "" and decoded.encode("a") == "\ufeffa".encode(mark)


UNCLEAN = {
    "Big5": "the server 檢查\n".encode("cp950"),
    "GBK": "the server 备份\n".encode("gbk"),
    "cp1252": "the server est loué\n".encode("cp1252"),
    "cp1252 after a UTF-8 mark": "the server ".encode("utf-8-sig") + b"\x96\n",
    "UTF-16-LE without a mark": "the server 备份\n".encode("utf-16-le"),
    "UTF-16-BE without a mark": "the server 备份\n".encode("utf-16-be"),
    "UTF-8 cut short": "the server 备份".encode()[:-1],
    "UTF-16 cut short": "the server 备份".encode("utf-16")[:-1],
    "NULs": b"the server\n\0\0\0\0",
    "UTF-16 appended": b"# Notes\n" + "the server\r\n".encode("utf-16-le"),
    "odd UTF-8 appended": "the server\n".encode("utf-16") + b"- even\n",
    "even UTF-8 appended": "the server\n".encode("utf-16") + b"- later\n",
    "UTF-8 appended to big-endian": "\ufeffthe server\n".encode("utf-16-be") + b"- later\n",
}


@pytest.mark.parametrize("data", UNCLEAN.values(), ids=UNCLEAN)
def test_a_file_that_is_not_cleanly_in_one_encoding_is_read_but_not_rewritten(data):
    assert "the server" in decode(data).text
    with pytest.raises(MemidxError, match=r"a\.md: .* Save it as UTF-8"):
        rewritable("a.md", data)


@pytest.mark.parametrize("encoding", ["cp950", "gbk", "utf-16-le"])
@pytest.mark.parametrize(
    "line",
    [
        "password: swordfish",
        "password：swordfish",
        "密碼：swordfish",
        "密碼 swordfish",
        "密碼: swordfish",
        "密碼 is swordfish",
        "路由器密碼是swordfish9，別外傳",
        "密碼（wifi）：「swordfish」",
        '密碼: "my swordfish swims"',
        "密碼：\n  swordfish",
        "| 主機 | 密碼 |\n|---|---|\n| nas | swordfish |",
    ],
)
def test_a_misread_secret_is_still_masked(line, encoding):
    masked = mask(decode(b"# Notes\n" + f"{line}\n".encode(encoding)).text)
    assert "swordfish" not in masked.replace("\0", "") and mask(masked) == masked


def test_a_secret_appended_to_utf16_cannot_be_worked_back():
    masked = mask(decode("# Notes\n".encode("utf-16") + b"password: swordfish\n").text)
    assert b"swordfish" not in masked.encode("utf-16-le")


def test_prose_after_a_stray_byte_is_not_masked():
    text = decode(b"- Guide camera \x97 dew heater cable is frayed.\n").text
    assert mask(text) == text


@pytest.mark.parametrize("damage", [b"caf\xe9s\n", "好".encode()[:-1]])
@pytest.mark.parametrize("line", ["路由器密碼：swordfish", "後門的密碼是 swordfish9，不要告訴別人。"])
def test_damaged_utf8_is_not_guessed_into_nonsense_that_shows_a_secret(line, damage):
    assert "swordfish" not in mask(decode(f"- {line}\n".encode() + damage).text)
