"""Every arithmetic row of the NVVM, AMDGPU and libdevice tables on special values, against references of their own.

    python -m tools.accuracy.edge_values [--libdevice libdevice.10.bc] [--match REGEX] [DRIVER...]

An intrinsic's reference is LLVM's constant folder, and where that declines, the model in `models.py`. A function of
libdevice has NVIDIA's own code, compiled for the host on top of those models. It is in the wheel nvidia-cuda-nvcc-cu12.
"""
