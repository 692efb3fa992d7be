def test_saxpy(python_with_driver):
    assert python_with_driver("examples/saxpy.py") == "[ 1.  3.  5.  7.  9. 11. 13. 15.]\n"


def test_kernel_compiler(python_with_driver):
    assert python_with_driver("examples/kernel_compiler.py") == "float32: matches numpy\nfloat64: matches numpy\n"
