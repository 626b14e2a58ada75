import pytest

from indexer.errors import MemidxError
from indexer.text.encoding import decode, rewritable
from indexer.text.keywords import keywords
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens, split_lines

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"deploy with {TOKEN} today", TOKEN),
        ("key sk-proj-" + "Ab3dEf6h" * 4, "Ab3dEf6h"),
        ("AKIA" + "ABCDEFGH23456789", "ABCDEFGH"),
        ("password: hunter2", "hunter2"),
        ("password (wifi): $Tr0ub4dor", "Tr0ub4dor"),
        ("password - Tr0ub4dor", "Tr0ub4dor"),
        ("password:\n  Tr0ub4dor", "Tr0ub4dor"),
        ("Router login: admin / Hunter2!x9", "Hunter2"),
        ("WiFi密码88886666", "8888"),
        ("密碼：「Xk9mPq2vLw」", "Xk9m"),
        ("pw: Zebra991", "Zebra"),
        ("DB_PASS=Zq8rT4nn1", "Zq8r"),
        ("STRIPE_KEY=0a1b2c3d4e5f", "0a1b"),
        ("mysql -u root -pS3cretPass", "S3cret"),
        ("sshpass -p Tr0ub4dor", "Tr0ub4dor"),
        ("curl -u dana:pa55w0rdX", "pa55"),
        ("| NAS | password | Kq9!zzTop |", "Kq9"),
        ("| Host | Password |\n|---|---|\n| nas | plainword |", "plainword"),
        ("https://hooks.slack.com/services/T0000/B0000/abcdefghij", "abcdefghij"),
        ("door code 4471#", "4471"),
        ("password: swordfish", "swordfish"),
        ("**Password:** correct-horse-battery", "horse"),
        ("The wifi password is Tr0ub4dor&3.", "Tr0ub4dor"),
        ("the password for the router is tulip99", "tulip99"),
        ("DB_PASSWORD=plainword", "plainword"),
        ('{"api_key": "9f8e7d6c5b4a39281706"}', "9f8e7d6c"),
        ("路由器密碼是abc12345，別外傳", "abc12345"),
        ("postgres://app:s3cr3t@db.example/x", "s3cr3t"),
        ("Authorization: Bearer abcdefghij0123456789", "abcdefghij"),
        ("card 4111 1111 1111 1111", "4111"),
        ("身分證A123456789", "123456789"),
        ("身份证11010519491231002X", "19491231"),
        ("use q7Zp2Lm9Xc4Vb8Nk1Rt6Yw3Hs5Df0Gj to log in", "q7Zp2Lm9"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAaaaaaaaa\nbbbb==\n-----END RSA PRIVATE KEY-----", "bbbb"),
    ],
)
def test_secrets_are_masked_on_the_same_lines(text, secret):
    assert secret not in mask(text) and "[secret]" in mask(text)
    assert mask(text).count("\n") == text.count("\n")
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "The password is kept in the vault.",
        "Password reset links expire after an hour.",
        "token budget: 800",
        "password: required",
        "first pass: 1200 rows",
        "sort_key=created_at",
        "max_tokens=4096",
        "API_KEY=${OPENAI_API_KEY}",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "AbstractSingletonProxyFactoryBean2Impl is deprecated",
        "order 4111111111111112",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "task-board-migration-checklist-2026",
        "pin 3.11 in the lock file",
        "pin 1234 is the ground",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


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
    decoded = rewritable("a.md", "\ufeff# 記憶 🌿\r\n- café 上".encode(encoding))
    assert decoded.text == "# 記憶 🌿\r\n- café 上"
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


def test_lines_break_only_where_editors_break_them():
    assert split_lines("a\x0cb\u2028c\r\nd\re\n") == ["a\x0cb\u2028c\r\n", "d\r", "e\n"]


def test_a_chinese_character_costs_four_latin_ones():
    assert estimate_tokens("記憶" * 50) == estimate_tokens("abcd" * 100) == 100


def test_keywords_are_uncommon_whole_words_as_written():
    chosen = keywords("Fallback", "", "The fallback will use qwen. 斷網時改用備援伺服器。~~zebra~~\n[secret]", 8)
    assert {"qwen", "伺服器"} <= set(chosen)
    assert not {"fallback", "will", "The", "zebra", "secret", "援伺"} & set(chosen)
