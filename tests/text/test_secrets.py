import pytest
from helpers import FULL, append, read

from indexer.errors import MemidxError
from indexer.text.secrets import mask

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"deploy with {TOKEN} today", TOKEN),
        ("key sk-proj-" + "Ab3dEf6h" * 4, "Ab3dEf6h"),
        ("AKIA" + "ABCDEFGH23456789", "ABCDEFGH"),
        ("password: hunter2", "hunter2"),
        ("| Box | Root password |\n| -- | -- |\n| nas | maplerain |".replace(" ", "\xa0"), "maplerain"),
        ("The old password Birch77x has expired; the new one is Maple4rain", "Maple4"),
        ("I lost the printer password. It's Maple4rain", "Maple4"),
        ("Recovery codes: 4k7m-92xd, 81vb-3q6t", "81vb"),
        ("p/w: /Maple4rain", "Maple4"),
        ("## Disk passphrase\n\nmaple rain cellar spoon\n", "cellar"),
        ("ssh as dana, pw `maplerain`", "maplerain"),
        ("The app password that we made: wkrt plsa zomq hfde", "zomq"),
        ("密碼換成了「maplerain」", "maplerain"),
        ("Sign in to the portal with Maple!4rain and pick a site.", "Maple"),
        ("The shed's padlock opens with 7140.", "7140"),
        ("Backup codes:\n- 4k7m-92xd\n- 81vb-3q6t", "81vb"),
        ("We set the printer's password to Maple4rain on Monday.", "Maple4"),
        ("changed the password from Old4maple to New5birch", "Old4"),
        ("The cellar wifi password\nis Maple4rain until spring.", "Maple4"),
        ("NAS password:\n\n```\nMaple4rain\n```", "Maple4"),
        ("Passwords:\n- nas: Birch77x\n- printer: Maple4rain", "Maple4"),
        ("## Printer password\n\nmaplerain\n", "maplerain"),
        ("password        = maplerain", "maplerain"),
        ("password:\u00a0Maple4rain", "Maple4"),
        ("| Box | Root password | Notes |\n|--|--|--|\n| nas | Maple4rain | old |", "Maple4"),
        ("| 主機 | 管理員密碼 |\n|--|--|\n| nas | 52013145 |", "5201"),
        ("host,user,password\nnas,dana,maplerain", "maplerain"),
        ("user dana, pass: maplerain", "maplerain"),
        ("root pw `Maple4rain`", "Maple4"),
        ("sign in as `dana` / `Maple4rain`", "Maple4"),
        ("Use Maple4rain as the guest password.", "Maple4"),
        ("後台密碼已經換成Maple4rain了", "Maple4"),
        ("密码统一用 Maple4rain", "Maple4"),
        ("帳密 dana/Maple4rain", "Maple4"),
        ("密碼：Ｍａｐｌｅ４４", "Ｍａｐ"),
        ("Das Gastpasswort für die Werkstatt lautet Grüße-2024", "2024"),
        ("Mot de passe : tournesol", "tournesol"),
        ("La contraseña del router es Girasol77", "Girasol"),
        ("Пароль: Podsolnuh77", "Podsol"),
        ("パスワードは Sakura77 です", "Sakura"),
        ("The SIM's PIN is 0482.", "0482"),
        ("passphrase: maple rain cellar spoon", "cellar"),
        ("<password>maplerain</password>", "maplerain"),
        ("Server=db;Password=maplerain;Pooling=true", "maplerain"),
        ("tool --password maplerain --verbose", "maplerain"),
        ("redis-cli -h cache -a maplerain ping", "maplerain"),
        ("JWT_SECRET=maple-rain-cellar", "maple"),
        ("https://api.example.org/v1?token=9f8e7d6c5b4a39281706&page=2", "9f8e"),
        ("the weather key is now 9f8e7d6c5b4a39281706", "9f8e"),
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
        "重置密码的接口是 PATCH /v1/me",
        "It adds `&password=` when set, and `?role=guest2` otherwise.",
        "密碼欄位是 `user_secret`，鍵是 `basket:v3:{id}`",
        "The new door lock cost 3200 dollars, and admin uses react@18.2.0 (web#1234).",
        "foreign_key: invoice_no_2025",
        "The spacing token is space-inline-400.",
        "The numpy pin is 2.1.3.",
        "Our mysql box for shop-preview is slow.",
        "The index pk_invoice_lines_2025 is unused.",
        "Passwords are case-insensitive here, and the password is write-only.",
        "The secret is named billing-credentials-staging.",
        "Passwords are hashed with argon2id since v2.4.1 (AUTH-212, commit 3f786850).",
        "The password for backup01 is in 1Password.",
        "connect(user=name, password=db_password)",
        "password = os.environ['DB_PASSWORD']",
        "postgres://app:${DB_PASSWORD}@db.example/x",
        "| Password | Notes |\n|--|--|\n| see vault | rotated |",
        "## Password policy\n\nminimum\n",
        "密碼至少 12 位，每 90 天更換，存放在 Bitwarden",
        "https://docs.example.org/document/d/1q7Zp2Lm9Xc4Vb8Nk1Rt6Yw3Hs5Df0Gj/edit",
        "The playlist id is PLq7Zp2Lm9Xc4Vb8Nk1Rt6Yw3Hs5Df0Gj",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5q7Zp2Lm9Xc4Vb8Nk1Rt6Yw3Hs5Df0Gj dana",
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


def test_a_heading_labels_the_value_under_it_also_after_the_heading_changes(ws, root):
    append(root, FULL, "\n## Printer\n\nMaple4rain\n")
    assert ws.search("Maple4rain")
    (root / FULL).write_text(read(root, FULL).replace("## Printer", "## Printer password"), "utf-8")
    assert ws.search("printer")[0].text == "[secret]" and not ws.search("Maple4rain")


def test_a_value_that_is_masked_for_its_heading_can_be_forgotten(ws, root):
    append(root, FULL, "\n## Passwords\n\n- printer: Maple4rain\n")
    ws.forget(ws.search("printer")[0].id)
    assert "Maple4rain" not in read(root, FULL)


def test_the_user_can_allow_a_value_and_take_that_back(ws, root):
    text = "The demo password is Showroom2026, and the staff password is Maple4rain"
    append(root, FULL, f"\n## Demo\n\n{text}\n")
    with pytest.raises(MemidxError, match="not_secrets"):
        ws.add("fact", "The kiosk password is Showroom2026")
    settings = read(root, "memidx.toml")
    append(root, "memidx.toml", 'not_secrets = ["Showroom2026"]\n')
    assert ws.search("demo")[0].text == text.replace("Maple4rain", "[secret]")
    assert "Showroom2026" in ws.add("fact", "The kiosk password is Showroom2026").content
    (root / "memidx.toml").write_text(settings, "utf-8")
    assert not ws.search("Showroom2026")


def test_a_long_name_that_starts_like_an_algorithm_is_judged_at_once():
    text = "The secret is oauth2-" + "-".join(["production", "dashboard", "rotation"] * 6) + "-2026"
    assert mask(text) == text  # With a pattern that can split those letters in many ways, this never ends.


@pytest.mark.parametrize(
    "note", ["## Router password\n\n- Tulip99x\n", "## Router\n\n| Box | Password |\n|--|--|\n| nas | Tulip99x |\n"]
)
def test_a_correction_does_not_take_a_secret_away_from_its_label(ws, root, note):
    append(root, FULL, f"\n{note}")
    with pytest.raises(MemidxError, match="holds a secret"):
        ws.correct(ws.search("router")[0].id, "It is in the vault")
    assert "Tulip99x" not in str(ws.export())
