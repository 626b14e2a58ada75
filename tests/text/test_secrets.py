import pytest

from indexer.text.secrets import mask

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
