"""Finds the links in text as people paste it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
# Schemes that Tugline cannot fetch are found too, so that they are refused and not overlooked.
_SCHEME = r"(?i:(?:https?|s?ftps?|file)://|magnet:\?)"
# With no scheme, only a file's suffix tells node.js/deno or notes.txt/old from ao3.org/works.
_NO_DOMAIN = (
    r"(?:[jt]sx?|py|rb|rs|cs|go|sh|md|gz|db|txt|csv|pdf|zip|rar|exe|json|xml|ya?ml|html?|php)"
)
_BARE_HOST = rf"(?<![\w.@/:\\~-])(?:[a-z0-9-]+\.)+(?!{_NO_DOMAIN}[:/])[a-z]{{2,}}(?::\d+)?/"
_START = re.compile(f"{_SCHEME}|{_BARE_HOST}")
_PLAIN_LINK = re.compile(r"https?://(?!archiveofourown|ao3)[\w.:-]+/[\w./%=&?-]*[\w/]", re.ASCII)
# After one of these a second scheme belongs to the first link, as in /web/2020/https://...
_EMBEDS = tuple("/=?&#:@_-+~")
_EMOJI = (
    "\U0001f000-\U0001faff\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\u203c\u2049\ufe0f"
)
_CJK_PUNCTUATION = "\u3001-\u3003\u3008-\u3011\u3014-\u301f（），：；！？［］｛｝～．｡｢｣､"
_ENDS_A_LINK = re.compile(rf"[\t<>\"`“”«»‘’{_CJK_PUNCTUATION}{_EMOJI}]|\|\||\[/")
_EMOJI_OR_CJK_PUNCTUATION = re.compile(f"[{_CJK_PUNCTUATION}{_EMOJI}]")
_MARKDOWN_LABEL = re.compile(rf"\[[^\[\]]*\](?=\(<?{_SCHEME})")
_COMMENT = re.compile(r"(^|\s)#(?!\d+\b).*")  # "#1" is a number.
_SUFFIX = r"[^\s/.]\.(?:[A-Za-z][A-Za-z0-9]{0,10}|7z|\d{3})"
_NAMES_A_FILE = re.compile(rf"{_SUFFIX}(?:[?#]\S*)?$")
# The end of a file's name or of an AO3 id, where something other than a URL's syntax follows it.
_GLUED = re.compile(
    rf"(?:{_SUFFIX}|/(?:works|series|chapters)/\d+)(?=[,;(!]|[^\x00-\x7f])"
    r"|(?:archiveofourown|ao3)\.org/(?:works|series)/\d+(?:/chapters/\d+)?(?=[A-Za-z])"
)
_COMMON_SUFFIX = re.compile(
    r"\.(zip|7z|rar|t?gz|xz|zst|tar|iso|bin|exe|pdf|epub|csv|txt|json|jpe?g|png|mp[34]|mkv|\d{3})$",
    re.IGNORECASE,
)
_LINK_COLUMN = re.compile(r"(\w+ )?(urls?|uri|links?|href|address)( \w+)?", re.IGNORECASE)
_PUNCTUATION = ".,;:!?…|"
_OPENERS = {")": "(", "]": "[", "}": "{"}
_MOST_TITLE_ROWS = 20
_LONGEST_LINK = 20_000  # Well past what is accepted, which bounds the patterns' work.


def find_links(text: str) -> list[str]:
    """In order, with repeats. A `#` comment starts a line, or directly follows its links."""
    return [link for line in text.splitlines() for link in _links_in(_without_comment(line))]


def find_entries(text: str) -> list[str]:
    """As `find_links`, but a line that is a path, or an address with no scheme, stays as it is."""
    entries = []
    for line in map(_without_comment, without_other_columns(text).splitlines()):
        if not re.search(_SCHEME, line) and _is_path(path := _unquoted(_COMMENT.sub("", line))):
            entries.append(path)
        else:
            entries += _links_in(line)
    return entries


def without_other_columns(text: str) -> str:
    """Reduce a CSV table to its links, line for line. A header may name their column."""
    lines = text.split("\n")
    for number, header in enumerate(lines[: min(_MOST_TITLE_ROWS, len(lines) - 1)], 1):
        if _START.search(header[:_LONGEST_LINK]):
            break
        delimiter = max(",;\t", key=header.count)
        names = header.replace("_", " ").split(delimiter)
        columns = [n for n, name in enumerate(names) if _LINK_COLUMN.fullmatch(name.strip(' "'))]
        if len(names) < 2 or not columns or header.startswith("#"):
            continue
        rows, start = csv.reader(lines[number:], delimiter=delimiter), number
        with suppress(csv.Error):
            for row in rows:
                end = number + rows.line_num
                links = [row[n].strip() for n in columns] if len(row) == len(names) else []
                if any(map(_START.match, links)) and not lines[start].startswith("#"):
                    lines[start:end] = [" ".join(links), *[""] * (end - start - 1)]
                start = end
        if "\n".join(lines) != text:
            return "\n".join([*[""] * number, *lines[number:]])
    tables = (_links_of_bare_table(lines, mark) for mark in ";," if text.count(mark) > 1)
    return next(filter(None, tables), text)


def _links_of_bare_table(lines: list[str], delimiter: str) -> str | None:
    """The links of a table with no header, or None if the text is not one.

    A URL may hold commas. So the rows must have one shape, and a cell that is no part of a URL.
    """
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(map(_without_comment, lines)):
        if re.search(_SCHEME, line):
            if delimiter not in line or "\t" in line or len(line) > _LONGEST_LINK:
                return None
            rows[number] = next(csv.reader([line.replace("\r", "")], delimiter=delimiter))
    shapes = {tuple(bool(re.match(_SCHEME, cell)) for cell in row) for row in rows.values()}
    if len(rows) < 2 or len(shapes) > 1 or not any(are_links := shapes.pop()):
        return None
    has_words = any(" " in cell for row in rows.values() for cell in row[1:])
    has_names = any(_is_one_link_with_spaces(delimiter.join(row)) for row in rows.values())
    if are_links[0] and (has_names or not has_words):
        return None
    links = {n: " ".join(filter(_START.search, row)) for n, row in rows.items()}
    return "\n".join(links.get(number, line) for number, line in enumerate(lines))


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
    if "#" not in line or not (comment := _COMMENT.search(line)):
        return line
    before = line[: comment.start()].strip()
    has_only_links = all(_START.match(word.lstrip("\"'<")) for word in before.split())
    return before if has_only_links or _is_one_link_with_spaces(_unquoted(before)) else line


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
    if exact := re.fullmatch(rf"<({_SCHEME}[^\s<>]+)>", line):
        return [exact[1]]
    line = _unquoted(line)
    is_alone = re.fullmatch(rf"{_SCHEME}[^\s<>]+", line) and len(list(_starts(line))) == 1
    if is_alone and (_names_a_file(line) or not _EMOJI_OR_CJK_PUNCTUATION.search(line)):
        # By itself, an address may end in anything: /wiki/Yahoo! is not an exclamation.
        trimmed = _trimmed(line, "")
        return [trimmed if _is_complete(trimmed) or line.endswith((",", ";")) else line]
    links = []
    for piece in _ENDS_A_LINK.split(_MARKDOWN_LABEL.sub(" ", line)):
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
    if _without_glued_text(first) != first:
        return False
    if "?" in first:
        is_a_name = re.search(r"(?i:name|file|path|title)=[^&]+$", first)
        is_one_word = len(others) == 1 and others[0].isalnum()
        return bool(is_a_name and (is_one_word or _NAMES_A_FILE.search(others[-1])))
    return bool(_NAMES_A_FILE.search(others[-1]))


def _without_glued_text(link: str) -> str:
    """`a.pdf,thanks` ends at its suffix. `a.v2(new).zip` and `a.jsp;session=1` do not."""
    path = re.split(r"[?#]", link[:_LONGEST_LINK], maxsplit=1)[0]
    for found in _GLUED.finditer(path):
        head, rest = link[: found.end()], link[found.end() : _LONGEST_LINK]
        if "/" not in head.split("//", 1)[-1] or "=" in rest:
            continue
        is_next_cell = rest[0] in ",;" and _COMMON_SUFFIX.search(head)
        if is_next_cell or not ("/" in rest or _NAMES_A_FILE.search(rest.rstrip(_PUNCTUATION))):
            return head
    return link


def _names_a_file(link: str) -> bool:
    return (
        bool(_NAMES_A_FILE.search(link[:_LONGEST_LINK].split("/", 3)[-1])) and link.count("/") > 2
    )


def _is_complete(link: str) -> bool:
    """Whether nothing more could belong to it: it ends in a file's suffix or a numeric id."""
    return _names_a_file(link) or bool(re.search(r"/\d+/?$", link[-40:]))


def _trimmed(word: str, before: str) -> str:
    """Remove the sentence around a link: glued text, a closing bracket, punctuation, emphasis."""
    word = _without_glued_text(word)
    depth = dict.fromkeys(_OPENERS.values(), 0)
    for bracket in re.finditer(r"[()\[\]{}]", word):
        opener = _OPENERS.get(bracket[0], bracket[0])
        depth[opener] += 1 if bracket[0] == opener else -1
        if depth[opener] < 0:
            word = word[: bracket.start()]
            break
    emphasis = "".join(mark for mark in "*_~'" if mark in before)
    return word.rstrip(_PUNCTUATION + "([*'" + emphasis)
