"""The benchmark's tables, in Markdown, and its chart."""

from statistics import median

from .sides import CONNECTION, EVERY_SIDE, MITOGEN, PIPELINED


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]) + "\n"


def spread(seconds):
    return f"{median(seconds):.2f} ±{(max(seconds) - min(seconds)) / 2:.2f}" if seconds else ""


def gain(seconds, side):
    return f"{median(seconds[side]) / median(seconds[CONNECTION]):.2f}" if side in seconds else ""


def times(measured):
    rows = [
        [
            workload.name,
            *(spread(seconds.get(side)) for side in EVERY_SIDE),
            gain(seconds, PIPELINED),
            gain(seconds, MITOGEN),
        ]
        for workload, seconds in measured
    ]
    return table(["work", *(side.name for side in EVERY_SIDE), "times Python", "times Mitogen"], rows)


def chart(measured):
    """An SVG with two bars for each workload: Mitogen and gopack."""
    left, width, step = 270, 400, 46
    # What follows a colon in a name is too long for the chart.
    bars = [(w.name.split(":")[0], median(s[MITOGEN]), median(s[CONNECTION])) for w, s in measured if MITOGEN in s]
    scale = width / max(theirs for _, theirs, _ in bars)
    height = 40 + step * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="20">Seconds for a whole run: <tspan fill="#666">■ Mitogen</tspan> '
        '<tspan fill="#007d9c">■ gopack</tspan></text>',
    ]
    for row, (name, theirs, ours) in enumerate(bars):
        top = 36 + row * step
        parts.append(f'<text x="{left - 10}" y="{top + 22}" text-anchor="end">{name}</text>')
        for y, seconds, colour in ((top, theirs, "#999"), (top + 18, ours, "#007d9c")):
            parts.append(f'<rect x="{left}" y="{y}" width="{seconds * scale:.0f}" height="16" fill="{colour}"/>')
            parts.append(f'<text x="{left + seconds * scale + 6:.0f}" y="{y + 13}">{seconds:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])
