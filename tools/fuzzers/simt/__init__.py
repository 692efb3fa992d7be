"""Check warps and barriers: run random CUDA and HIP programs on a driver, against an oracle that runs each lane.

program.py    what a program is, and its C++ text (with builtins.h)
generator.py  seeded programs that are free of races and deadlocks by construction
oracle.py     a coroutine for each lane, under random schedules; it refuses undefined behaviour
meetings.py   what each warp operation and barrier gives, from the PTX ISA and LLVM's AMDGPU documentation
subject.py    all that is assumed of the compiler, and the faults to plant in it
devices.py    a driver in a child process
runner.py     batches, the cache and the verdicts
shrinker.py   makes a failing program small
"""
