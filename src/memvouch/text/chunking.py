"""Documents are kept in chunks that each make sense alone.

`memvouch ingest` reads a `.md`, `.markdown`, `.mdx`, `.txt`, `.text` or `.rst` file as Markdown, and any other
with `--format document`. It is cut between blocks into chunks of about 1,000 characters, each led by the
headings above it.

The chunks depend on the file's absolute path and hash, so they are due when it changes, moves or is deleted.
With `--source NAME` they stay in use until `memvouch source-changed NAME`.
"""

import textwrap
from collections.abc import Iterator

CHUNK_CHARS = 1000
_TRAIL_CHARS = 300


def chunks_of(document: str) -> list[str]:
    """Whole blocks, packed up to about `CHUNK_CHARS`, each chunk led by the headings above it."""
    chunks: list[tuple[str, str]] = []
    for trail, block in _blocks(document):
        for piece in _pieces(block):
            if chunks and chunks[-1][0] == trail and len(chunks[-1][1]) + len(piece) < CHUNK_CHARS:
                chunks[-1] = trail, f"{chunks[-1][1]}\n\n{piece}"
            else:
                chunks.append((trail, piece))
    return [f"{trail}\n{body}".strip() for trail, body in chunks]


def _blocks(document: str) -> Iterator[tuple[str, str]]:
    """Every line that is not a heading, in top-level blocks. A heading with nothing under it is one too."""
    from markdown_it import MarkdownIt

    lines = document.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines))
    starts = [(index, token.map) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    headings: dict[int, str] = {}
    trail, read, unused = "", 0, False
    for index, (start, end) in [*starts, (-1, [len(lines), len(lines)])]:
        level = int(tokens[index].tag[1]) if index >= 0 and tokens[index].type == "heading_open" else 0
        if level and len(tokens[index + 1].content) > _TRAIL_CHARS:
            level = 0
        # Link definitions belong to no token, so a block runs from the end of the one before.
        if block := "\n".join(lines[read : start if level else end]).strip("\n").rstrip():
            yield trail, block
            unused = False
        if unused and (index < 0 or (level and level <= max(headings))):
            yield trail, ""
        if level:
            headings = {above: text for above, text in headings.items() if above < level}
            headings[level] = tokens[index + 1].content
            trail, unused = " > ".join(headings.values()), True
        read = end


def _pieces(block: str) -> Iterator[str]:
    if len(block) <= CHUNK_CHARS:
        yield block
        return
    piece = ""
    for line in block.split("\n"):
        for part in textwrap.wrap(line, CHUNK_CHARS, expand_tabs=False, replace_whitespace=False):
            if piece and len(piece) + len(part) >= CHUNK_CHARS:
                yield piece
                piece = ""
            piece = f"{piece}\n{part}" if piece else part
    yield piece
