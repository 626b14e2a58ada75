"""How common a word is in what people ask of an agent, where that is far more than in the language at large.

"Run", "test" and "fix" stand in prompts on every subject, so a note that holds them is no likelier to be needed. The
lists are model-written from general knowledge of such prompts, and come from no data set.
"""

from functools import cache

from indexer.text.terms import bigrams, split_scripts, term_of

# What the agent is to do, and how the person steers it.
_INSTRUCTIONS = """
    add adjust analyze apply ask begin call change check clean clear close compare complete confirm continue copy
    correct create debug delete describe double-check edit ensure execute explain explore figure find finish fix
    follow generate get give go handle help implement improve include inspect investigate keep let list look make
    modify move need open proceed put read redo remember remove rename replace rerun resolve resume retry revert
    rewrite run save say see send set show start stop suggest summarize take tell think try tweak understand undo
    update use verify want work write actually already also anyway better broken current currently different
    everything exactly existing first good great instead last like maybe more new next old possible previous properly
    right same seem should simple sure thing way wrong answer approach bug code detail error example fail failure file
    folder idea issue line mistake option plan problem project question result solution step stuff task
    帮忙 看看 看一下 检查 确认 修改 修复 修正 改成 改掉 调整 更新 新增 添加 加上 加入 删除 删掉 移除 执行 运行
    跑一下 实现 实作 完成 继续 开始 处理 解决 优化 分析 研究 解释 说明 整理 总结 生成 产生 建立 创建 使用 需要 想要
    希望 觉得 感觉 认为 好像 似乎 可能 或许 现在 目前 刚刚 刚才 之前 之后 后来 上次 顺便 另外 其实 直接 比较 一样
    类似 例如 比如 一起 部分 东西 时候 方式 方法 办法 情况 问题 错误 失败 成功 结果 代码 程式 文件 档案 项目 专案
    任务 计划
"""
# Chores that people make rules about.
_CHORES = "build commit git lint merge pr pull push rebase refactor review test 测试 提交 推送 合并 重构"
# What nearly every piece of software has. These say a little more.
_SOFTWARE = """
    app application argument branch button case class click command comment component config configuration conflict
    content context data default dependency diff directory display doc document documentation feature field flag
    format function functionality image implementation import info information input install item link load local log
    logic main message method mode module name number output package page parameter path process repo repository
    request response return screen script section select setting setup source src state string structure support
    system terminal text tool type ui user value variable version view window
    功能 设定 设置 配置 用户 显示 输入 输出 页面 画面 按钮 模式 版本 指令 命令 内容 资料 数据 文档 支持 支援 系统
    选项 预设 默认
"""
_INSTRUCTION_ZIPF, _SOFTWARE_ZIPF = 6.8, 5.7


@cache
def _terms(listed: str) -> frozenset[str]:
    words, runs = split_scripts(listed)
    return frozenset([*map(term_of, words), *(pair for run in runs for pair in bigrams(run))])


def is_chore(term: str) -> bool:
    return term in _terms(_CHORES)


def is_instruction(term: str) -> bool:
    return term in _terms(_INSTRUCTIONS) or is_chore(term)


def zipf_in_prompts(term: str, zipf: float) -> float:
    """A term's Zipf frequency among prompts, given the one that it has in the language."""
    if is_instruction(term):
        return max(zipf, _INSTRUCTION_ZIPF)
    return max(zipf, _SOFTWARE_ZIPF) if term in _terms(_SOFTWARE) else zipf
