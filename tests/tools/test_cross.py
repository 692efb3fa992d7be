"""The file tests, some of the corpus and some random programs, under each pair of options."""

from itertools import combinations
from pathlib import Path

import pytest

from spirvgen.selection.debug_info import bodies
from tests.samples import GOOD
from tools import corpus
from tools.fuzzers.cross import axes, subjects, trials
from tools.fuzzers.cross.subjects import Subject
from tools.fuzzers.cross.trials import Verdict
from tools.fuzzers.programs.layouts import LAYOUTS, SEEDS_FOR_EACH_LAYOUT

FILES = Path(__file__).parents[1] / "files"
NAMES = [path.relative_to(FILES).as_posix() for path in sorted(FILES.rglob("*.ll"))]
DRIVERS = ("intel", "vulkan")  # PoCL takes a second for each module


@pytest.fixture
def findings(driver_named):
    def of(chosen, choose=axes.pairwise):
        return [found for one in chosen for found in trials.cross(one, choose(one.name), driver_named, DRIVERS)]

    return of


def faults(findings):
    assert findings
    return [str(finding) for finding in findings if finding.is_fault]


def test_pairwise_means_every_pair_and_in_time_every_combination():
    choices = {tuple(axes.pairwise(name)) for name in NAMES}
    assert {one for chosen in choices for one in chosen} == set(axes.fully(""))
    for chosen in choices:
        for columns in combinations(zip(*chosen, strict=True), 2):
            assert len(set(zip(*columns, strict=True))) == 4


@pytest.mark.parametrize("name", NAMES)
def test_file(name, findings):
    assert faults(findings(subjects.of_file(FILES / name, name))) == []


@pytest.mark.parametrize("name", ["darktable-gaussian", "darktable-sharpen", "silx-image-histogram", "silx-sift-image"])
def test_corpus(name, findings, driver_named):
    [program] = corpus.programs(name)
    found = findings(subjects.of_corpus(program, driver_named))
    assert faults(found) == []
    assert {Verdict.VALID, Verdict.RIGHT} <= {finding.verdict for finding in found} <= set(Verdict) - {Verdict.REFUSED}


@pytest.mark.parametrize("layout", range(len(LAYOUTS)))
def test_random_programs(layout, findings):
    first = layout * SEEDS_FOR_EACH_LAYOUT + 10
    found = findings([subjects.of_random_programs(range(first, first + 4))])
    assert faults(found) == []
    assert Verdict.RIGHT in {finding.verdict for finding in found}


def test_a_fault_that_takes_two_options_is_caught(findings, monkeypatch):
    monkeypatch.setattr(bodies, "_MERGES", {"loop"})
    found = [
        one for one in findings(subjects.of_file(FILES / "debug_info/line-on-branch.ll", "branch")) if one.is_fault
    ]
    assert {(one.verdict, *one.combination[:2]) for one in found} == {(Verdict.INVALID, True, True)}


def test_a_wrong_result_is_caught(findings, tmp_path):
    (path := tmp_path / "wrong.ll").write_text((FILES / "cases/odd-int.ll").read_text().replace("00000011", "00000012"))
    assert Verdict.WRONG in {one.verdict for one in findings(subjects.of_file(path, "wrong"))}


@pytest.mark.parametrize(
    ("other", "verdict"), [("define", Verdict.NEWLY_REFUSED), (GOOD.replace("@k", "@j"), Verdict.KERNELS)]
)
def test_an_option_that_takes_something_away_is_caught(other, verdict, findings):
    subject = Subject("changeling", lambda combination: (other if combination.debug_info else GOOD).encode())
    assert {(one.verdict, one.combination.debug_info) for one in findings([subject]) if one.is_fault} == {
        (verdict, True)
    }
