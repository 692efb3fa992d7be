"""Run the OpenCL program tests of piglit through clang, spirvgen and a driver, beside the driver's own compiler.

The tests belong to their authors: they and the IR made from them stay in the cache, outside the repository.
"""
