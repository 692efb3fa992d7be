"""The manual's examples run, and print what it shows."""

from pathlib import Path

import pytest

from tests.docs.blocks import run_blocks
from tests.docs.pages import PAGES, Page

# A page that is wrong, with ' for the backquote, and what the failure says.
WRONG_PAGES = [
    ("'''sh\nfalse\ntrue\n'''", "fails"),
    ("'''sh\nunheard-of --flag\n'''", "command not found"),
    ("'''sh\npip install .[metal]\n'''", "unknown extra"),
    ("'''sh\npython -m tools.absent\n'''", "no tool absent"),
    ("'''sh\npython -m tools.toolchain --quickly\n'''", "takes no arguments"),
    ("'''python\nprint(1)\n'''\n\n'''text\n2\n'''", "not what is printed"),
    ("'''sh\necho [1, 2]\n'''\n\n'''json\n[1]\n'''", "not what is printed"),
    ("'''llvm\n; unused.ll\n'''", "nothing uses unused.ll"),
    ("'examples/saxpy.ll' has:\n\n'''llvm\nret void\nentry:\n'''", "neither run nor a quotation"),
    ("  '''console\n  $ spirvgen\n  '''", "neither run nor a quotation"),
]


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if page.blocks])
def test_the_blocks_run(name, tmp_path):
    run_blocks(PAGES[name], tmp_path)


def test_every_fence_belongs_to_a_block():
    assert [name for name, page in PAGES.items() if "```" in page.prose or "~~~" in page.prose] == []


@pytest.mark.parametrize(("text", "complaint"), WRONG_PAGES)
def test_a_wrong_block_is_caught(text, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        run_blocks(Page(Path("wrong.md"), text.replace("'", "`")), tmp_path)
