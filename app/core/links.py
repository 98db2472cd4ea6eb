"""Finds the links in text as people paste it."""

import re
from collections.abc import Iterator

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
# Schemes that Tugline cannot fetch are found too, so that they are refused and not overlooked.
_SCHEME = r"(?i:(?:https?|s?ftps?|file)://|magnet:\?)"
_BARE_HOST = r"(?<![\w.@/:\\~-])(?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d+)?/"
_START = re.compile(f"{_SCHEME}|{_BARE_HOST}")
_PLAIN_LINK = re.compile(r"https?://[\w.:-]+/[\w./%=&?-]*[\w/]")
# After one of these a second scheme belongs to the first link, as in /web/2020/https://...
_EMBEDS = tuple("/=?&#:@_-+~")
_FENCE = re.compile(r"[\t<>\"`“”«»‘’「」『』（）【】。，、！？]|\|\||\[/")
_MARKDOWN_LABEL = re.compile(rf"\[[^\[\]]*\](?=\(<?{_SCHEME})")
_COMMENT = re.compile(r"\s#.*")
_SUFFIX = r"[\w)\]]\.(?:[A-Za-z][A-Za-z0-9]{0,10}|7z|\d{3})"
_NAMES_A_FILE = re.compile(rf"{_SUFFIX}(?:[?#]\S*)?$")
_PUNCTUATION = ".,;:!?…|"
_OPENERS = {")": "(", "]": "[", "}": "{"}
_LONGEST_LINK = 20_000  # Well past what is accepted, which bounds the patterns' work.


def find_links(text: str) -> list[str]:
    """In order, with repeats. `#` starts a comment at a line's start, or after its first link."""
    return [link for line in text.splitlines() for link in _links_in(_without_comment(line))]


def find_entries(text: str) -> list[str]:
    """As `find_links`, but a line that is a path, or an address with no scheme, stays as it is."""
    entries = []
    for line in map(_without_comment, text.splitlines()):
        if not re.search(_SCHEME, line) and _is_path(path := _unquoted(_COMMENT.sub("", line))):
            entries.append(path)
        else:
            entries += _links_in(line)
    return entries


def links_in_argument(argument: str) -> list[str]:
    """A command's argument is taken as typed, unless it is text with links in it."""
    text = argument.strip()
    if re.match(_SCHEME, text):
        first_word = text.split()[0]
        is_pasted = len(list(_starts(text))) > 1 or _is_complete(first_word.rstrip(_PUNCTUATION))
    else:
        is_pasted = bool(re.search(_SCHEME, text))
    return (is_pasted and find_links(text)) or [argument]


def _without_comment(line: str) -> str:
    line = _INVISIBLE.sub("", line).strip()
    if line.startswith("#"):
        return ""
    return _COMMENT.sub("", line).strip() if _START.match(line.lstrip("\"'<")) else line


def _unquoted(text: str) -> str:
    text = text.strip()
    return (
        text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
    )


def _is_path(text: str) -> bool:
    if text.startswith(("/", "./", "../", "~/")):
        return True
    if " " not in text:
        return bool(re.search(r"\w[./:]+\w", text))
    return bool(_NAMES_A_FILE.search(text[-_LONGEST_LINK:])) and not _START.search(text)


def _links_in(line: str) -> list[str]:
    if _PLAIN_LINK.fullmatch(line):  # Lists of these come by the hundred thousand.
        return [line]
    line = _unquoted(line)
    if re.fullmatch(rf"{_SCHEME}[^\s<>]+", line) and len(list(_starts(line))) == 1:
        # By itself, an address may end in anything: /wiki/Yahoo! is not an exclamation.
        trimmed = _trimmed(line, "")
        return [trimmed if _is_complete(trimmed) or line.endswith((",", ";")) else line]
    links = []
    for piece in _FENCE.split(_MARKDOWN_LABEL.sub(" ", line)):
        starts = list(_starts(piece))
        if len(starts) == 1 and _is_one_link_with_spaces(piece.strip()):
            links.append(piece.strip().rstrip(_PUNCTUATION))
            continue
        for start, end in zip(starts, [*starts[1:], None], strict=False):
            link = _trimmed(piece[start:end].split()[0], piece[max(start - 3, 0) : start])
            links.append(link if re.match(_SCHEME, link) else f"https://{link}")
    return links


def _starts(text: str) -> Iterator[int]:
    for word in re.finditer(r"\S+", text):
        link_at = None
        for found in _START.finditer(word[0]):
            before = word[0][found.start() - 1]
            if link_at is not None and before.endswith(_EMBEDS):
                break
            if link_at is None or re.match(_SCHEME, found[0]):
                link_at = found.start()
                yield word.start() + link_at


def _is_one_link_with_spaces(text: str) -> bool:
    """`http://h/my mod.zip` is, and `http://h/a.zip is the new one` is not."""
    first, *others = text.rstrip(_PUNCTUATION)[:_LONGEST_LINK].split() or [""]
    if not (others and re.match(rf"{_SCHEME}[^/]*/", first)):
        return False
    if _names_a_file(first.rstrip(_PUNCTUATION)) or first.endswith("/"):
        return False
    ends_in_a_word = re.search(r"[/=][A-Z]?[a-z]+$", first) and others[0].isalnum()
    return bool(_NAMES_A_FILE.search(others[-1]) or (len(others) == 1 and ends_in_a_word))


def _names_a_file(link: str) -> bool:
    return (
        bool(_NAMES_A_FILE.search(link[:_LONGEST_LINK].split("/", 3)[-1])) and link.count("/") > 2
    )


def _is_complete(link: str) -> bool:
    """Whether nothing more could belong to it: it ends in a file's suffix or a numeric id."""
    return _names_a_file(link) or bool(re.search(r"/\d+/?$", link[-40:]))


def _trimmed(word: str, before: str) -> str:
    """Less the sentence around it: a bracket that it did not open, punctuation, emphasis."""
    depth = dict.fromkeys(_OPENERS.values(), 0)
    for bracket in re.finditer(r"[()\[\]{}]", word):
        opener = _OPENERS.get(bracket[0], bracket[0])
        depth[opener] += 1 if bracket[0] == opener else -1
        if depth[opener] < 0:
            word = word[: bracket.start()]
            break
    emphasis = "".join(mark for mark in "*_~'" if mark in before)
    return word.rstrip(_PUNCTUATION + "([*'" + emphasis)
