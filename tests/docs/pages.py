"""The manual's pages, taken apart into fenced blocks and prose."""

import re
import textwrap
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
_FENCED = re.compile(r"(?ms)^ *(```+|~~~+) *(\S*)[^\n]*\n(.*?)^ *\1 *$")
_SUFFIXES = (".py", ".ll", ".cl", ".cu", ".md", ".json", ".toml", ".sh")


class Block(NamedTuple):
    language: str
    text: str
    place: str
    follows_block: bool  # with no prose between them


class Page:
    def __init__(self, path, text=None):
        self.path, self.name = path, path.name
        self.text = path.read_text() if text is None else text
        self.prose = _FENCED.sub("", self.text)
        self.spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]
        self.blocks, end = [], 0
        for found in _FENCED.finditer(self.text):
            line = 1 + self.text.count("\n", 0, found.start())
            follows_block = bool(self.blocks) and self.text[end : found.start()].isspace()
            self.blocks.append(Block(found[2], textwrap.dedent(found[3]), f"{self.name}:{line}", follows_block))
            end = found.end()

    @property
    def anchors(self):
        """As GitHub makes them from headings."""
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    @property
    def links(self):
        return re.findall(r"\]\((?!\w+://)([^)]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    @property
    def paths(self):
        """The files and folders that the prose names."""
        names = (span for span in self.spans if re.fullmatch(r"[a-z_.][\w.-]+(/[\w.-]+)*/?", span))
        return [name for name in names if "/" in name or (name.endswith(_SUFFIXES) and name not in _SUFFIXES)]


@cache
def _repository():
    tops = [path for path in ROOT.iterdir() if path.name == ".ci" or not re.match(r"\.|build$|dist$", path.name)]
    return [path for top in tops for path in (top, *top.rglob("*"))]


def named_by(name):
    """A page may leave out the start of a path, as it does within the package."""
    return [path for path in _repository() if path.as_posix().endswith(f"/{name.rstrip('/')}")]


@cache
def source_of(name):
    """The text of a Python file, or of all those in a folder."""
    path = ROOT / name
    return "".join(file.read_text() for file in (path.rglob("*.py") if path.is_dir() else [path]))


PAGES = {path.name: Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
