"""The recall times as an SVG bar chart, on a logarithmic scale."""

from math import log10

LEFT, WIDTH, ROW = 170, 520, 20
KINDS = {"turns": "real turns", "notes": "generated notes"}
DECADES = (0.1, 1, 10, 100, 1000)


def _x(milliseconds: float) -> float:
    return LEFT + WIDTH * log10(milliseconds / DECADES[0]) / log10(DECADES[-1] / DECADES[0])


def draw(recalls) -> str:
    parts, y = [], 34
    for shape, medians in recalls.items():
        y += ROW + 8
        scopes = "one scope" if shape.scopes == 1 else f"{shape.scopes:,} scopes"
        parts.append(
            f'<text x="12" y="{y}" font-weight="bold">{shape.notes:,} {KINDS[shape.label]} in {scopes}</text>'
        )
        for name, median in sorted(medians.items(), key=lambda item: item[1]):
            y += ROW
            colour = "#1f6f5c" if name.startswith("memvouch") else "#aab2bb"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{LEFT}" y="{y - 12}" width="{_x(median) - LEFT:.0f}" height="14" fill="{colour}"/>',
                f'<text x="{_x(median) + 6:.0f}" y="{y}">{median:.{1 if median < 10 else 0}f}</text>',
            ]
    grid = [
        f'<path d="M{_x(at):.0f} 70V{y + 8}" stroke="#e3e6ea"/>'
        f'<text x="{_x(at):.0f}" y="{y + 24}" text-anchor="middle" fill="#59636e">{at:g}</text>'
        for at in DECADES
    ]
    title = "Median processor time of a recall, in milliseconds (logarithmic; shorter is better)"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {y + 36}"',
            ' font-family="sans-serif" font-size="13">',
            f'<title>{title}</title><rect width="100%" height="100%" fill="#fff"/>',
            f'<text x="12" y="26" font-size="15">{title}</text>',
            *grid,
            *parts,
            "</svg>\n",
        ]
    )
