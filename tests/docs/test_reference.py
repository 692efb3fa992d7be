"""The manual's tables leave nothing of the public interface out."""

import inspect
import re
from dataclasses import fields

import pytest

import spirvgen
import spirvgen.runtime
from spirvgen import cli, reflection
from spirvgen.tablegen_data.environments import ENVIRONMENTS, VULKAN_EXTENSIONS
from tests.docs.pages import PAGES, source_of
from tools.tables import extensions


def words_in(page):
    return {word for span in PAGES[page].spans for word in re.findall(r"[\w-]+(?:\.\d)?", span)}


def keyword_rows(page):
    return dict(re.findall(r"(?m)^\| `(\w+)` \| `(.*?)` \|", PAGES[page].prose))


def field_names(*records):
    return {field.name for record in records for field in fields(record)}


KEYWORDS = {name: one.default for name, one in inspect.signature(spirvgen.compile).parameters.items()}
RECORDS = (
    reflection.Reflection,
    reflection.Kernel,
    reflection.Argument,
    reflection.ConstantSampler,
    reflection.Globals,
)
NAMES = {
    "library.md": {*KEYWORDS, *spirvgen.__all__, *field_names(spirvgen.Result, spirvgen.Target)},
    "diagnostics.md": field_names(spirvgen.Diagnostic),
    "reflection.md": field_names(*RECORDS),
    "running.md": set(spirvgen.runtime.__all__),
    "extensions.md": set(ENVIRONMENTS),
}


@pytest.mark.parametrize("page", NAMES)
def test_each_public_name_is_on_its_page(page):
    assert NAMES[page] - words_in(page) == set()


def test_each_option_is_on_its_page(capsys):
    assert cli.main(["--help"]) == 0
    options = set(re.findall(r"(?<=[ \[])--?[A-Za-z][\w-]*", capsys.readouterr().out)) - {"-A"}
    documented = {re.sub(r"(?<=^-[Oj])\d", "", word) for word in words_in("command-line.md")}
    assert len(options) > 25 and options - documented == set()


def test_the_defaults_of_compile_are_right():
    shown = {name: default for name, default in keyword_rows("library.md").items() if name in KEYWORDS}
    assert len(shown) > 8 and shown == {name: repr(KEYWORDS[name]) for name in shown}


def test_the_codes_are_those_of_the_source():
    codes = set(re.findall(r'\b(?:error|warn|Diagnostic)\(\s*"([a-z-]+)",', source_of("spirvgen")))
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \| (?:error|warning|remark)", PAGES["diagnostics.md"].prose)) == codes


def test_the_extensions_are_current():
    assert extensions.PAGE.read_text() == extensions.current_page()
    assert set(re.findall(r"SPV_\w+", PAGES["vulkan.md"].prose.partition("## Extensions")[2])) == VULKAN_EXTENSIONS
