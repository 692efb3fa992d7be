"""Rewrite the table that ends docs/extensions.md: `python -m tools.tables.extensions`."""

from pathlib import Path

from spirvgen.cli.extensions import ONLY_ACCEPTED, effects

PAGE = Path(__file__).resolve().parents[2] / "docs" / "extensions.md"
MARK = "<!-- python -m tools.tables.extensions -->\n"


def current_page() -> str:
    names: dict[str, list[str]] = {}
    for name, effect in effects().items():
        names.setdefault(effect, []).append(f"`{name}`")
    del names[ONLY_ACCEPTED]
    # An effect that many extensions share says little about each, so it comes last.
    ordered = sorted(names, key=lambda effect: len(names[effect]) > 2)
    rows = [f"| {' '.join(names[effect])} | {effect} |\n" for effect in ordered]
    table = "".join(["\n| extension | what it changes |\n| --- | --- |\n", *rows])
    return f"{PAGE.read_text().partition(MARK)[0]}{MARK}{table}| any other | {ONLY_ACCEPTED} |\n"


if __name__ == "__main__":
    PAGE.write_text(current_page())
