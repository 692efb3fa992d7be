"""Rewrite the table that ends docs/extensions.md: `python -m tools.extension_table`."""

from pathlib import Path

from spirvgen.extensions import ONLY_ACCEPTED, effects

PAGE = Path(__file__).resolve().parent.parent / "docs" / "extensions.md"
MARK = "<!-- python -m tools.extension_table -->\n"


def current_page() -> str:
    rows = [f"| `{name}` | {effect} |\n" for name, effect in effects().items() if effect != ONLY_ACCEPTED]
    table = "".join(["\n| extension | what it changes |\n| --- | --- |\n", *rows])
    return f"{PAGE.read_text().partition(MARK)[0]}{MARK}{table}| any other | {ONLY_ACCEPTED} |\n"


if __name__ == "__main__":
    PAGE.write_text(current_page())
