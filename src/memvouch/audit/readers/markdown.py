"""Markdown as entries: one for each top-level list item, table row, paragraph and block of code."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from memvouch.audit.entries import Entry, Part, Writer
from memvouch.audit.readers import leads

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[\w-]+[ \t]*:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"([ \t]*)([\w-]+)[ \t]*:(?:[ \t]+(.*))?")
_TYPED_BULLET = re.compile(r"(?m)^([ \t]*)[•◦▪‣●–][ \t]+")
_MARKER = re.compile(r"\s*(?:[-+*]|[0-9]+[.)])\s*")
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*(?:(?:none|nothing|empty|tbd|todo|n/a)(?: yet)?[\W_]*"
    r"|(?<=[(\[])(?:none|nothing|no \w+)(?: \w+)? yet\b[^)\]]*[\W_]*)?"
    r"|<[^<>:]*>"
)
_AGENT_SECTION = "gemini added memories"
_WORDS_IN_A_LABEL = 3


class _Block(NamedTuple):
    part: Part
    start: int
    end: int
    text: str
    level: int = 0
    list_start: int = -1


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields, at whatever depth, and the text with empty lines in their place.

    It is read by lines, as tools write front matter that is not YAML: `globs: *.ts`, a colon in a value.
    """
    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    fields: dict[str, str] = {}
    key, depth = "", 0
    for line in found[1].split("\n"):
        field = _FIELD.fullmatch(line.rstrip())
        if field and not (fields.get(key) and len(field[1]) > depth):
            key, depth = field[2], len(field[1])
            fields[key] = field[3] or ""
        else:
            fields[key] = f"{fields.get(key, '')} {line.strip().removeprefix('- ')}"
    tidy = {key: re.sub(r"^[>|][-+]?\s", "", value.strip()).strip("\"' ") for key, value in fields.items()}
    return tidy, "\n" * found[0].count("\n") + text[found.end() :]


def read_entries(text: str, writer: Writer) -> Iterator[Entry]:
    blocks = list(_blocks(_TYPED_BULLET.sub(r"\1- ", text)))
    headings: list[_Block] = []
    titles = [block for block in blocks if block.level == 1]
    title = titles[0] if len(titles) == 1 and not leads.forbids(titles[0].text) else None
    lead, lead_line = "", 0
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        part, words = block.part, block.text
        if part is Part.HEADING:
            headings = [*(above for above in headings if above.level < block.level), block]
        names = [above.text for above in headings if above is not title]
        by_agent = any(above.text.casefold() == _AGENT_SECTION for above in headings)
        names = [name for name in names if name.casefold() != _AGENT_SECTION]
        under = headings[-1].start + 1 if headings and part is Part.ITEM else None
        if part in (Part.ITEM, Part.CODE) and lead:
            names.append(lead)
            under = lead_line
        ends_its_list = following is None or following.list_start not in (-1, block.list_start)
        if part not in (Part.ITEM, Part.COMMENT) or (part is Part.ITEM and ends_its_list):
            lead = ""
        if part is Part.PROSE and following and following.part in (Part.ITEM, Part.CODE):
            lead, lead_line = _plain(leads.lead_in(words)), block.start + 1
            if lead == _plain(words) and len(words) <= leads.LONGEST:
                part = Part.HEADING
        is_bare = block.level > 0 and (following is None or 0 < following.level <= block.level)
        if is_bare and words.count(" ") >= _WORDS_IN_A_LABEL and block is not title:
            # A sentence with nothing under it is a note, whatever its markup.
            part, names = Part.PROSE, names[:-1]
        if not part.is_aside and _PLACEHOLDER.fullmatch(words):
            part = Part.PLACEHOLDER
        if part.is_aside:
            names = []
        frame = leads.frame_of(names, words)
        if ban := leads.ban_among(names):
            # Alone, an item under "Don't" would say its opposite.
            names.remove(ban)
            words = leads.forbid(ban, words)
        yield Entry(
            words,
            block.start + 1,
            block.end,
            part,
            " > ".join(name for name in names if name and len(name) <= leads.LONGEST),
            Writer.AGENT if by_agent else writer,
            own_words=block.text,
            lead_line=under,
            frame=frame,
            is_banned=ban is not None,
        )


def _plain(heading: str) -> str:
    return " ".join(heading.replace("**", "").split()).strip("_: ")


@cache
def _parser() -> MarkdownIt:
    # A link definition would otherwise vanish, and text can hide in one.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "reference"])


def _blocks(text: str) -> Iterator[_Block]:
    lines = text.split("\n")
    tokens = _parser().parse(text)
    columns: list[str] = []
    list_start = -1
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        match token.type, token.level:
            case "heading_open", 0:
                yield _Block(Part.HEADING, start, end, _plain(tokens[index + 1].content), int(token.tag[1]))
            case "bullet_list_open" | "ordered_list_open" | "table_open", 0:
                list_start = start
            case "list_item_open", 1:
                first = _MARKER.sub("", lines[start], count=1).rstrip()
                rest = textwrap.dedent("\n".join(line.rstrip() for line in lines[start + 1 : end]))
                yield _Block(Part.ITEM, start, end, f"{first}\n{rest}".strip(), list_start=list_start)
            case "paragraph_open" | "blockquote_open", 0:
                yield from _paragraphs([line.lstrip("> \t").rstrip() for line in lines[start:end]], start)
            case "fence" | "code_block", 0:
                yield _Block(Part.CODE, start, end, token.content.strip("\n"))
            case "html_block", 0:
                content = token.content.strip()
                is_comment = content.startswith("<!--") and content.find("-->") in (-1, len(content) - 3)
                yield _Block(Part.COMMENT if is_comment else Part.PROSE, start, end, content)
            case "tr_open", 2:
                cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", lines[start].strip().strip("|"))]
                if tokens[index - 1].type == "thead_open":
                    columns = cells
                    yield _Block(Part.FIELD, start, end, ", ".join(cells))
                else:
                    named = zip(columns + [""] * len(cells), cells, strict=False)
                    row = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
                    yield _Block(Part.ITEM, start, end, row, list_start=list_start)


def _paragraphs(lines: list[str], start: int) -> Iterator[_Block]:
    """A wrapped paragraph is one entry; a sentence on each line, as in `.cursorrules`, is one each."""
    if all(line[:1].isupper() and line[-1] in ".!" for line in lines):
        yield from (_Block(Part.PROSE, at, at + 1, line) for at, line in enumerate(lines, start))
    else:
        yield _Block(Part.PROSE, start, start + len(lines), " ".join(filter(None, lines)))
