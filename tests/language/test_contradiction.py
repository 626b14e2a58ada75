import pytest
from helpers.tables import table_rows

from indexer.language.contradiction import contradiction


def test_digits_of_other_scripts_are_numbers():
    assert contradiction("The timeout is ٣ days", "The timeout is 5 days") == "another number"
    assert contradiction("The timeout is ٣ days", "The timeout is 3 days") == ""


CONFLICTS = """
Team uses Vitest | Team uses Jest for tests
团队使用 Vitest | 團隊用 Jest 寫測試
Team uses Jest | 团队使用 Vitest
Project uses Python 3.1 | Project uses Python 3.10
The API listens on port 8080 | API port is 9090
The timeout is 30 s | The timeout is 2 minutes
超时时间是三十秒 | 超時時間是 60 秒
Standup is at 9:30 | Standup starts at 10 am
发布日期是 4 月 3 日 | 发布日期是 4 月 10 日
Deploy on Fridays | Never deploy on Fridays
We use Redis for caching | We no longer use Redis
使用者喝咖啡 | 使用者不喝咖啡
User has no pets | User has a cat
Prefers tabs over spaces | Prefers spaces over tabs
Prefers concise answers | Prefers detailed answers
User lives in Berlin | User is based in Munich
User lives in Berlin | User moved to Munich last month
用户住在杭州 | 用户搬到了成都
Alex works at Northwind | Alex now works at Contoso
User is a senior engineer | User is a staff engineer
The default branch is main | The default branch is trunk
Tag the release before publishing | Tag the release after publishing
The API is GraphQL | The API is REST
Q3 revenue was 41M | Q3 revenue was 39M
"""
COMPATIBLE = """
Team uses Vitest | Team uses PostgreSQL
团队使用 Vitest | 团队使用 PostgreSQL 数据库
Team uses Vitest | Team uses Vitest
The timeout is 60 seconds | The timeout is 1 minute
Project uses Python 3 | Project uses Python 3.12
Staging listens on port 8080 | Production listens on port 443
测试环境端口是 8081 | 生产环境端口是 8443
Alice uses Vim | Bob uses Emacs
Valve 3 sticks open | Valve 4 sticks open
User likes Python | User likes Rust
Use tabs in Go files | Use spaces in Python files
We used Jenkins last year | CI runs on GitHub Actions
用户以前住在杭州 | 用户住在成都
Never deploy on Fridays | Deploy on Tuesdays
Never merge without a review | Merge after a review
The shop opens at 9 on Monday | The shop opens at 10 on Saturday
User lives in Berlin | User lives in Germany
User lives in Berlin | User's sister lives in Munich
User's name is Marcus | 用户的名字是马库斯
Team uses MySQL | Team also uses SQLite
Q3 revenue is 41M | Q2 revenue is 41M
Revenue in 2024 is 41 million | Revenue in 2025 is 50 million
"""


@pytest.mark.parametrize("a, b", table_rows(CONFLICTS))
def test_a_contradiction_is_found_both_ways(a, b):
    assert contradiction(a, b) and contradiction(b, a)


@pytest.mark.parametrize("a, b", table_rows(COMPATIBLE))
def test_shared_words_are_no_contradiction(a, b):
    assert not contradiction(a, b) and not contradiction(b, a)
