"""What an agent did in one tool call: the files that it opened or changed, what it ran, and what went wrong."""

import os
import re
import shlex
from typing import Any, NamedTuple

from indexer import checkouts, places
from indexer.text.frames import printable
from indexer.transcripts.tool_calls import PRINTERS, text_in

_LONGEST_COMMAND = 4000
_READ_OF_OUTPUT = 3000  # Characters from each end.
_MOST_FILES = 20
_SHELLS = ("bash", "exec", "exec_command", "powershell")
_CHANGING_TOOLS = ("edit", "write", "multiedit", "notebookedit")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?\\?(['\"]?)(\w+)\1")
_LINES_BEFORE, _LINES_AFTER = 3, 2  # Around one that tells of a failure. Its cause is often printed first.
_BETWEEN_COMMANDS = frozenset("&|;()\n")
# These only look, so no rule is about them, and an error in what they print is not theirs.
_LOOKERS = PRINTERS | frozenset(
    """ls ll dir tree find fd grep egrep rg ag awk wc sort uniq cut tr jq yq diff stat file du df pwd cd which echo
    printf true test [ sleep tee xargs select-string get-childitem set-location""".split()
)
_GIT_LOOKS = frozenset("status log diff show blame grep ls-files rev-parse".split())
# These run the rest of their line.
_WRAPPERS = frozenset("sudo time env nohup exec command do then else timeout npx bunx uvx".split())
SAYS_IT_FAILED = re.compile(
    r"error|exception|fail|fatal|panic|traceback|denied|refused|cannot|can't|couldn't|could not|unable to|not found|"
    r"no such|timed out|killed|错误|錯誤|失败|失敗",
    re.IGNORECASE,
)
_SAYS_ALL_IS_WELL = re.compile(r"\b(?:0|no) (?:errors?|fail\w*)|(?:errors?|fail\w*)[:=] ?0\b|✓|✔|\bPASS|\bok\b", re.I)


class Action(NamedTuple):
    files: tuple[str, ...] = ()  # Opened or changed, as the agent named them.
    changes_them: bool = False
    commands: tuple[tuple[str, ...], ...] = ()  # Each as its words, without those that only look.
    error: str = ""

    def __bool__(self) -> bool:
        return bool(self.files or self.commands or self.error)


def action_of(tool: str, arguments: dict[str, Any], output: str, has_failed: bool) -> Action:
    tool = tool.lower()
    if tool == "read" or tool in _CHANGING_TOOLS:
        path = text_in(arguments, "file_path", "path", "notebook_path")
        return Action((path,), tool != "read") if path and "\0" not in path and not has_failed else Action()
    if tool == "apply_patch":
        patched = _PATCHED.findall(text_in(arguments, "command", "input").replace("\0", ""))
        return Action(tuple(map(str.strip, patched[:_MOST_FILES])), changes_them=True)
    if tool not in _SHELLS:
        return Action()
    line = text_in(arguments, "command", "cmd")[:_LONGEST_COMMAND].replace("\0", "")
    commands = _commands_in(line.replace("\\", "/") if tool == "powershell" else line)
    printed = [word for words in commands if words[0] in PRINTERS for word in words[1:] if _looks_like_a_file(word)]
    acting = tuple(words for words in commands if not _only_looks(words))
    if len(output) > 2 * _READ_OF_OUTPUT:
        output = f"{output[:_READ_OF_OUTPUT]}\n{output[-_READ_OF_OUTPUT:]}"
    output = printable(output)  # Colours would stick to the words.
    error = output if has_failed else _failing_lines(output)
    return Action(tuple(printed[:_MOST_FILES]), commands=acting, error=error if acting else "")


def in_project(file: str, folder: str) -> str:
    """A file's path from the top of the agent's checkout, or of another worktree of it. Any other stays whole."""
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(file)))
    top, files_top = checkouts.top_of(folder) or folder, checkouts.top_of(os.path.dirname(path))
    if files_top and checkouts.main_of(files_top) == checkouts.main_of(top):
        top = files_top
    return (os.path.relpath(path, top) if places.is_within(path, top) else path).replace(os.sep, "/")


def _without_text(script: str) -> str:
    """A script without its comment lines and the bodies of its here-documents."""
    kept, closer = [], ""
    for line in script.split("\n"):
        if closer:
            closer = "" if line.strip() == closer else closer
        elif not line.lstrip().startswith("#"):
            kept.append(line)
            if opener := _HERE_DOCUMENT.search(line):
                closer = opener[2]
    return "\n".join(kept)


def _commands_in(line: str) -> list[tuple[str, ...]]:
    """The simple commands of a command line, each starting with its program's bare name. Nothing is run."""
    lexer = shlex.shlex(_without_text(line).replace("\\\n", " "), posix=True, punctuation_chars="&|;()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    settings: list[str] = []
    is_redirected = False
    try:
        for word in lexer:
            if word and set(word) <= _BETWEEN_COMMANDS:
                commands.append([])
            elif word and set(word) <= set("<>&"):
                is_redirected = True
            elif is_redirected:
                is_redirected = False
            elif commands[-1]:
                commands[-1].append(word)
            elif "=" in word:
                settings.append(word.partition("=")[0] + "=")
            elif word and not (word in _WRAPPERS or word[0] == "-" or word[0].isdigit()):
                commands[-1].append(os.path.basename(word).lower() or word)
    except ValueError:  # A quotation that is not closed. What came before it still counts.
        pass
    # The names of the variables that the line sets come last, as if they were arguments.
    return [(*words, *settings) for words in commands if words and not words[0].startswith("#")]


def _looks_like_a_file(word: str) -> bool:
    return bool(re.fullmatch(r"(?!s/|/.*/[a-z]?$)[^-\s][^\s,;*=]*", word)) and not word.isdigit()


def _only_looks(words: tuple[str, ...]) -> bool:
    asks_for_help = not {"--help", "--version"}.isdisjoint(words)
    return words[0] in _LOOKERS or asks_for_help or (words[0] == "git" and not _GIT_LOOKS.isdisjoint(words[1:4]))


def _failing_lines(output: str) -> str:
    """The lines of some output that tell of a failure, with those around them.

    Codex reports no exit code, and in any host a pipe into `tail` hides it.
    """
    lines = list(filter(str.strip, output.split("\n")))
    failing = (n for n, line in enumerate(lines) if SAYS_IT_FAILED.search(line) and not _SAYS_ALL_IS_WELL.search(line))
    near = {n + step for n in failing for step in range(-_LINES_BEFORE, _LINES_AFTER + 1)}
    return "\n".join(line for n, line in enumerate(lines) if n in near)
