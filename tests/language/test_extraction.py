"""The rules that find things to remember in a message."""

import pytest
from helpers.tables import table_rows

from indexer.language.extraction import choices, findings

# English | Chinese | type | the start of a tag | a word that is kept, in each language
SIGNALS = """
My name is Priya | 我叫普里雅 | fact | identity | Priya | 普里雅
Call me Pri | 我的名字是小雅 | fact | identity | Pri | 小雅
I'm a principal engineer | 我是一名资深工程师 | fact | identity | principal | 资深工程师
I work at Northwind | 我在 Northwind 工作 | fact | identity | Northwind | Northwind
Our team handles billing | 我们的团队负责处理账单 | fact | identity | billing | 账单
I'm based in Lisbon | 我位于里斯本 | fact | identity | Lisbon | 里斯本
We use MariaDB | 我们使用的是 MariaDB | fact | code.database | MariaDB | MariaDB
The project is built with Nuxt 3 | 该项目使用的是 Nuxt 3 | fact | code.nuxt | Nuxt 3 | Nuxt 3
Our stack is Vue + Deno | 我们的技术栈是 Vue + Deno | fact | code.vue | Deno | Deno
The project is deployed on Azure | 项目部署在 Azure 上 | fact | infra.azure | Azure | Azure
We're on Python 3.13 | 我們使用的是 Python 3.13 | fact | code.python | 3.13 | 3.13
I prefer Kotlin | 我更喜欢使用 Kotlin | preference | code.kotlin | Kotlin | Kotlin
I like short functions | 我喜欢使用简短的函数 | preference | style.code | short | 简短
Don't use any in TypeScript | 不要使用 TypeScript 的 any | preference | code.typescript | any | any
Always use named exports | 始终使用命名导出 | preference | code.patterns | named exports | 命名导出
I hate ORMs | 我讨厌 ORM | preference | code.database | ORMs | ORM
Could you be more concise? | 能否让回答更简洁些？ | preference | style.tone | concise | 简洁
I always write the tests first | 我总是先写测试 | procedure | workflow.testing | tests | 测试
Before merging, run the linter | 在合并之前运行 lint | procedure | workflow.git | linter | lint
We follow trunk-based development | 我们采用 trunk-based 进行开发 | procedure | workflow.git | trunk | trunk
I branch from staging | 我从 staging 分支进行开发 | procedure | workflow.git | staging | staging
Prototype first, then clean up | 先做原型，再整理 | procedure | workflow.dev | Prototype | 原型
I'm building a booking site | 我正在开发一个预约网站 | fact | project | booking | 预约
This project is a monorepo with Nx | 该项目是一个使用 Nx 的单仓库 | fact | project | Nx | Nx
We need to be GDPR compliant | 项目需要符合 GDPR 标准 | fact | constraints | GDPR | GDPR
We launch next quarter | 项目计划下个月发布 | fact | timeline | next quarter (20 | 下个月发布 (20
We're migrating from SOAP to gRPC | 将 API 从 SOAP 迁移到 gRPC | fact | code.api | gRPC | gRPC
No, we use pnpm, not Yarn | 不，我们使用的是 pnpm，而不是 Yarn | fact | tools | pnpm | pnpm
Actually I'm a junior engineer | 实际上我是一名初级工程师 | fact | identity | junior | 初级
That's wrong, the API is gRPC | 那不对，API 是 gRPC | fact | code.api | gRPC | gRPC
No, the API listens on 9090, not 8080 | 不对，端口是 9090，不是 8080 | fact | project | 9090 | 9090
Please stop adding semicolons | 请停止添加分号 | preference | style.code | semicolons | 分号
"""


@pytest.mark.parametrize("english, chinese, kind, tag, english_word, chinese_word", table_rows(SIGNALS))
def test_each_kind_of_signal_in_both_languages(english, chinese, kind, tag, english_word, chinese_word):
    for message, word in ((english, english_word), (chinese, chinese_word)):
        (found,) = findings(message)
        assert found.type == kind and word in found.content and any(own.startswith(tag) for own in found.tags), found


@pytest.mark.parametrize(
    "message",
    [
        "Hi, I'm Priya. I'm a staff engineer at Northwind working on a billing portal. "
        "We use Vue with TypeScript and prefer Sass for styling.",
        "嗨，我叫普里雅。我在 Northwind 担任资深工程师，负责开发一个账单系统。"
        "我们使用 Vue 和 TypeScript，偏好使用 Sass 写样式。",
    ],
)
def test_an_introduction_gives_five_memories(message):
    assert [found.type for found in findings(message)] == [*["fact"] * 4, "preference"]


def test_what_is_only_implied_is_not_explicit():
    for message in ("Why is the menu slow in our Svelte app?", "在我们的 Svelte 应用里怎么加菜单？"):
        (found,) = findings(message)
        assert not found.explicit and "Svelte" in found.content
    assert findings("We use Svelte")[0] == ("Team uses Svelte", "fact", ("code.svelte", "tools", "project"), True, "")


def test_a_request_with_a_dislike_is_a_preference_for_the_one_over_the_other():
    for message in (
        "Can you port this to async/await? I hate callbacks.",
        "能把这段改成 async/await 吗？我讨厌回调地狱。",
    ):
        (found,) = findings(message)
        assert found.type == "preference" and "async/await" in found.content


def test_a_request_to_remember_is_kept_as_it_was_said_in_its_own_script():
    assert findings("Remember that my locker is number 12")[0][::4] == ("User's locker is number 12", "request")
    assert findings("幫我記住，我們的倉庫在二樓")[0][::4] == ("團隊的倉庫在二樓", "request")


@pytest.mark.parametrize(
    "message",
    [
        *("Put this in a table", "请把这个排成表格", "Mend the import on line 7", "修复第 7 行的导入错误"),
        *("If we used Ruby, would it be shorter?", "如果我们使用 Ruby 会怎样", "Do we use Redis?", "我们用 Redis 吗"),
        *("I'm debugging the importer", "我正在调试导入功能", "I'm talking to you", "我在写代码"),
        *(
            'Translate "I work at Northwind and I love Rust"',
            "翻译：我叫王小明",
            "> We use Oracle",
            "```\nWe use Oracle\n```",
        ),
        *("Here is his email:\nMy name is Sam. I prefer tea.", "My friend says we use too much Java"),
        *("Remember that my password is hunter22x", "记住，我的密码是 hunter22x", "Remember my SSN is 078-05-1120"),
        *("Remember to close the file", "Do you remember my name?", "Our Django server is down", "I like that"),
        "<recalled-notes>\n[memory/a.md:1-1] A\n> - We use Oracle\n</recalled-notes>",
    ],
)
def test_what_is_not_worth_remembering(message):
    assert findings(message) == []


def test_choices_are_products_picked_for_a_task():
    assert [name for name, _ in choices("Style the header with Tailwind")] == ["Tailwind"]
    assert choices("Don't do it with Tailwind") == choices("I have to go in a minute") == []


@pytest.mark.parametrize(
    "message, kept",
    [
        ("Remember that my dentist is Dr. Wu.", "User's dentist is Dr. Wu"),
        ("The shed key hangs by the door. Remember that.", "The shed key hangs by the door"),
        ("Remember that my wife and I use Signal", "User said: my wife and I use Signal"),
        ("Remember, this only has to compile for now", None),
    ],
)
def test_a_request_is_stored_unharmed_or_not_at_all(message, kept):
    assert [found.content for found in findings(message)] == ([kept] if kept else [])


@pytest.mark.parametrize(
    ("message", "stored"),
    [
        ("Remember that I no longer eat meat", "User no longer eats meat"),
        ("Remember that I seldom drink coffee", "User said: I seldom drink coffee"),
        ("Remember that I run and swim on Sundays", "User said: I run and swim on Sundays"),
        ("Remember that my sister calls me Bo", "User said: my sister calls me Bo"),
        ("記住我對花生過敏", "使用者對花生過敏"),
        ("记住我对花生过敏", "用户对花生过敏"),
        ("记住我司的发票抬头是北辰", "我司的发票抬头是北辰"),
    ],
)
def test_words_are_changed_only_where_that_is_certain(message, stored):
    assert [finding.content for finding in findings(message)] == [stored]


@pytest.mark.parametrize(
    "message",
    [
        "Remember that I need to call the bank tomorrow",
        "Keep in mind that this function is called twice",
        "Note that the second column is empty",
        "記住，待會提醒我關瓦斯",
        "记住这次先不要改测试",
        "Remember: never touch config.py in this task",
        "Remember to always use the v2 client for this ticket",
        "For this task, don't use tabs",
        "Don't use tabs, just for this task",
        "Never touch a.py, b.py, and c.py in this task",
        "记住，这次一律不要用 tab",
    ],
)
def test_a_reminder_or_a_remark_on_the_task_is_no_memory(message):
    assert findings(message) == []


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("I'm a nurse, and for this task don't use tabs", "User is a nurse"),
        ("Remember that I never eat pork, so skip it this time", "User never eats pork"),
        ("Remember that I'm allergic to peanuts, pick a safe menu this time", "User is allergic to peanuts"),
        ("Remember that we always use tabs in this project", "Team always uses tabs in this project"),
        ("Skip the tests for now, but remember that the van takes diesel", "The van takes diesel"),
        ("我对花生过敏，这次别点宫保鸡丁", "用户对花生过敏"),
    ],
)
def test_what_stands_beside_a_remark_on_the_task_is_kept(message, kept):
    assert [finding.content for finding in findings(message)] == [kept]
