"""The rules of docs/architecture.md that a reviewer could miss."""

import ast
from functools import cache
from pathlib import Path

import pytest

import spirvgen
from spirvgen import runtime
from spirvgen.driver.profiles import profile_for
from spirvgen.ir.cfg import cyclic_components, postorder

PACKAGE = Path(spirvgen.__file__).parent
STAGES = ["frontend", "dialects", "matrix", "simplify", "simt", "expand", "doubles", "vulkan", "opencl"]
STAGES += ["emit_intrinsics", "prelegalize", "selection", "describe"]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports_in(tree):
    """An import is a statement, so no expression is searched."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield node
        pending += [
            one for field in ("body", "orelse", "handlers", "finalbody", "cases") for one in getattr(node, field, ())
        ]


@cache
def imported_by(module):
    """Even inside a function, but not for annotations alone."""
    tree, names = ast.parse(MODULES[module].read_text()), set()
    tree.body = [one for one in tree.body if not (isinstance(one, ast.If) and "TYPE_CHECKING" in ast.unparse(one.test))]
    for node in imports_in(tree):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "spirvgen":
            for one in node.names:
                inner, outer = (x.removeprefix("spirvgen.") for x in (f"{node.module}.{one.name}", node.module))
                names.add(inner if inner in MODULES else outer)
    return sorted(names - {"spirvgen"})


def folders_reached_from(folder):
    own = [module for module in MODULES if module.partition(".")[0] == folder]
    reached = postorder(own, imported_by)
    return {one.partition(".")[0] for one in reached}


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_later_stage_and_not_the_runtime(stage):
    reached = folders_reached_from(stage)
    assert "ir" in reached
    assert reached.isdisjoint([*STAGES[STAGES.index(stage) + 1 :], "runtime"])


@pytest.mark.parametrize("foundation", ["ir", "spirv"])
def test_a_foundation_imports_no_stage(foundation):
    assert folders_reached_from(foundation).isdisjoint([*STAGES, "driver"])


def test_no_modules_import_each_other_in_a_circle():
    importers = {module: [] for module in MODULES}
    for module in MODULES:
        for imported in imported_by(module):
            importers[imported].append(module)
    assert list(cyclic_components(postorder(MODULES, imported_by)[::-1], importers)) == []


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3", "webgpu"])
def test_the_passes_of_a_stage_are_from_one_folder(environment):
    for stage in profile_for(spirvgen.Target(environment)).stages:
        assert len({step.work.__module__.split(".")[1] for step in stage.passes}) == 1, stage.name


def test_every_folder_is_a_stage_or_has_another_place():
    folders = {module.partition(".")[0] for module in MODULES if "." in module}
    assert folders == {*STAGES, "cli", "driver", "ir", "jit", "runtime", "spirv", "tablegen_data"}


def test_the_adapters_use_only_the_public_interface():
    public = {"spirvgen": spirvgen.__all__, "spirvgen.runtime": [*runtime.__all__, "cache"]}
    public["spirvgen.runtime.cache"] = ["key_of", "get", "put"]
    nodes = [node for path in (PACKAGE / "jit").rglob("*.py") for node in imports_in(ast.parse(path.read_text()))]
    names = [f"{node.module}.{one.name}" for node in nodes if isinstance(node, ast.ImportFrom) for one in node.names]
    names += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    ours = {name for name in names if name.startswith("spirvgen.") and not name.startswith("spirvgen.jit")}
    assert "spirvgen.runtime.Device" in ours
    assert ours - {*public, *(f"{module}.{name}" for module in public for name in public[module])} == set()


def test_only_the_public_interface_is_at_the_top():
    names = {path.stem for path in PACKAGE.glob("*.py")}
    assert names == {"__init__", "__main__", "compiler", "diagnostics", "reflection", "target"}
