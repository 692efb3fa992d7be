"""What the manual's prose and tables name exists: commands, options, links and files."""

import re

import pytest

from spirvgen import UsageError
from spirvgen.cli.extensions import effects
from tests.docs.commands import check_command
from tests.docs.pages import PAGES, ROOT, Page, named_by, source_of

each_page = pytest.mark.parametrize("page", PAGES.values(), ids=list(PAGES))


@each_page
def test_the_commands_are_accepted(page):
    for span in page.spans:
        assert check_command(span) or not span.startswith("python -m "), f"no rule covers {span}"


def test_a_wrong_command_is_caught():
    assert check_command("python -m tools.fuzzers.soak [--calls N]")
    with pytest.raises(SystemExit):
        check_command("python -m tools.fuzzers.soak --calls many")
    with pytest.raises(UsageError):
        check_command("spirvgen --target-env=metal examples/saxpy.ll")


@each_page
def test_the_options_and_extensions_exist(page):
    options = {name for span in page.spans if span.startswith("--") for name in re.findall(r"--[a-z][\w-]+", span)}
    parsers = source_of("spirvgen/cli") + source_of("tools")
    assert {name for name in options if f'"{name}"' not in parsers} <= {"--help"}
    assert set(re.findall(r"\bSPV_[A-Z]+_\w+", page.text)) - effects().keys() == set()


@each_page
def test_the_links_and_paths_lead_somewhere(page):
    for link in page.links:
        file, _, anchor = link.partition("#")
        path = page.path.parent / (file or page.name)
        assert path.exists() and (not anchor or anchor in Page(path).anchors), link
    assert [name for name in page.paths if not named_by(name)] == []


def test_the_readme_leads_to_every_page_and_the_pages_to_every_example():
    linked = {link.partition("#")[0] for link in PAGES["README.md"].links}
    assert {f"docs/{name}" for name in PAGES if name != "README.md"} - linked == set()
    manual = "".join(page.text for page in PAGES.values())
    examples = [path.name for path in ROOT.glob("examples/*.*") if not path.suffix.startswith(".spv")]
    assert [name for name in examples if f"examples/{name}" not in manual] == []
