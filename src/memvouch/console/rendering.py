"""Templates and assets. Every value that a template prints is escaped, and has its hidden characters shown."""

import zlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from memvouch.console import marking, wording
from memvouch.rules.rendering import visible


class Asset(NamedTuple):
    content: bytes
    type: str


ASSETS = {
    name: Asset((files("memvouch.console") / "static" / name).read_bytes(), media_type)
    for name, media_type in [
        ("console.css", "text/css"),
        ("console.js", "text/javascript"),
        ("icon.svg", "image/svg+xml"),
    ]
}


def url(root: str, path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return quote(root + path) + (f"?{given}" if given else "")


def _shown(value: object) -> object:
    if value is None:
        return ""
    return value if isinstance(value, Markup) else visible(str(value))


_TEMPLATES = Environment(
    loader=PackageLoader("memvouch.console"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "marked": marking.marked,
    "age": wording.age,
    "count": wording.count,
    "day": wording.day,
    "duration": wording.duration,
    "excerpt": wording.excerpt,
    "json": wording.as_json,
    "label": wording.label,
    "minute": wording.minute,
    "number": "{:,}".format,
    "pairs": wording.pairs,
    "plainly": wording.plainly,
    "short": wording.short,
    "tone": wording.tone,
    "without_commands": wording.without_commands,
}
_TEMPLATES.globals["plain"] = wording.PLAIN
_TEMPLATES.globals["assets_version"] = zlib.crc32(b"".join(asset.content for asset in ASSETS.values()))


def render(template: str, values: Mapping[str, Any]) -> str:
    return _TEMPLATES.get_template(template).render(values)
