"""Run chosen passes or stages on a small input, and look at what they leave."""

import subprocess

from spirvgen import Target
from spirvgen.driver.job import Job, Options
from spirvgen.driver.pipeline import run_passes
from spirvgen.driver.profiles import profile_for
from tools import module_checks, toolchain


def run(text, *names, target=None, without=(), **options):
    """Read `text`, and run the passes and stages of these names, or all. `without` holds quirks not to avoid."""
    profile = profile_for(target or Target("opencl"))
    known = {one.name for stage in profile.stages for one in (stage, *stage.passes)}
    assert known.issuperset(names), f"no pass or stage is called {set(names) - known}"
    stages = [
        stage
        if not names or stage.name in ("read", *names)
        else stage._replace(passes=[step for step in stage.passes if step.name in names], check=None)
        for stage in profile.stages
    ]
    profile = profile._replace(stages=stages, quirks=profile.quirks - set(without))
    job = Job(text, profile, Options(verify_each=True, **options))
    run_passes(job)
    return job


def function(body, parameters="", result="void", before=""):
    """A module with the function `@f`. One without a result needs no `ret`."""
    ret = "ret void" * (result == "void")
    return f"{before}\ndefine spir_func {result} @f({parameters}) {{\nentry:\n{body}\n{ret}\n}}\n"


def named(job):
    """The module's symbols, arguments, blocks and instructions, by their names."""
    values = [*job.module.variables]
    for one in job.module.functions:
        values += [one, *one.arguments, *one.blocks, *one.instructions()]
    return {value.name: value for value in values if value.name}


def listing(job):
    """The lines of the module, which must be valid, as spirv-dis writes them: `%r = OpIAdd %uint %a %uint_7`."""
    module_checks.validate(job.emission.binary, job.profile.target.environment)
    command = [toolchain.find("spirv-dis"), "--no-header", "--no-indent", "-"]
    return subprocess.check_output(command, input=job.emission.binary).decode().splitlines()


def selected(text, **settings):
    """The listing of IR that is legal as it stands, and so needs only the last stages."""
    return listing(run(text, "emit-intrinsics", "prelegalize", "select", **settings))


def having(lines, part):
    return [line for line in lines if part in line]
