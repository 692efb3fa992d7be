"""The descriptor set that holds a kernel's images and samplers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from spirvgen.reflection import FILTERS, Argument, ConstantSampler, Kernel
from spirvgen.runtime.resources import Bound, Image, LaunchError, Sampler
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import Handle, array, call, fetch, u64
from spirvgen.runtime.vulkan.logical import LogicalDevice

_ADDRESS_MODES: Final = {"repeat": 0, "mirrored_repeat": 1, "none": 2, "clamp_to_edge": 2, "clamp": 3}
_FLOAT_BORDER, _INTEGER_BORDER = 0, 1  # transparent black; a format without alpha reads that as opaque
_PLAIN_IMAGES: Final = ("1d", "2d", "2d_depth")  # no other may have unnormalized coordinates
# By whether an image is a buffer, and whether it is only read.
_IMAGE_DESCRIPTORS: Final = {
    (False, True): vk.SAMPLED_IMAGE,
    (False, False): vk.STORAGE_IMAGE,
    (True, True): vk.UNIFORM_TEXEL_BUFFER,
    (True, False): vk.STORAGE_TEXEL_BUFFER,
}


def _is_sampled(image: Argument) -> bool:
    return image.access in ("read_only", None)


class Descriptors:
    """One set for one kernel, which each launch fills anew."""

    def __init__(self, device: LogicalDevice, kernel: Kernel) -> None:
        self._device, self._kernel = device, kernel
        self._types = {one.binding: self._type_of(one) for one in kernel.arguments if one.binding is not None}
        self._types |= {sampler.binding: vk.SAMPLER for sampler in kernel.constant_samplers}
        self._samplers: dict[tuple[Sampler | ConstantSampler, int], Handle] = {}
        bindings = [
            vk.DescriptorSetLayoutBinding(
                binding=binding, descriptorType=type, descriptorCount=1, stageFlags=vk.COMPUTE_STAGE
            )
            for binding, type in self._types.items()
        ]
        sizes = [vk.DescriptorPoolSize(type=type, descriptorCount=1) for type in self._types.values()]
        layout = vk.DescriptorSetLayoutCreateInfo(bindingCount=len(bindings), pBindings=array(bindings))
        pool = vk.DescriptorPoolCreateInfo(maxSets=1, poolSizeCount=len(sizes), pPoolSizes=array(sizes))
        self.layout, self._pool = device.create(layout), device.create(pool)
        info = vk.DescriptorSetAllocateInfo(
            descriptorPool=self._pool.value, descriptorSetCount=1, pSetLayouts=u64(self.layout.value)
        )
        self._set = fetch(u64, "vkAllocateDescriptorSets", device.handle, info)

    def _type_of(self, argument: Argument) -> int:
        if argument.kind == "sampler":
            return vk.SAMPLER
        return _IMAGE_DESCRIPTORS[argument.image_type == "1d_buffer", _is_sampled(argument)]

    def bind(self, commands: u64, pipeline_layout: Handle, values: Sequence[Bound]) -> None:
        writes = self._writes(values)
        call("vkUpdateDescriptorSets", self._device.handle, len(writes), array(writes), 0, None)
        sets = array([self._set])
        call("vkCmdBindDescriptorSets", commands, vk.COMPUTE_BIND_POINT, pipeline_layout, 0, 1, sets, 0, None)

    def _writes(self, values: Sequence[Bound]) -> list[Any]:
        given = list(zip(self._kernel.arguments, values, strict=True))
        images = {argument.binding: value for argument, value in given if isinstance(value, Image)}
        samplers: dict[int | None, Sampler | ConstantSampler] = {
            one.binding: one for one in self._kernel.constant_samplers
        }
        samplers |= {argument.binding: value for argument, value in given if isinstance(value, Sampler)}
        writes = [self._write_image(argument, value) for argument, value in given if isinstance(value, Image)]
        for binding, state in samplers.items():
            sampled = [images[image] for image, sampler in self._kernel.sampled_images if sampler == binding]
            info = vk.DescriptorImageInfo(sampler=self._sampler(state, sampled).value)
            writes.append(self._write(binding, pImageInfo=info))
        return writes

    def _write(self, binding: int | None, **contents: Any) -> Any:
        assert binding is not None
        return vk.WriteDescriptorSet(
            dstSet=self._set, dstBinding=binding, descriptorCount=1, descriptorType=self._types[binding], **contents
        )

    def _write_image(self, argument: Argument, image: Image) -> Any:
        if not image.native.usage & (vk.SAMPLED_USAGE if _is_sampled(argument) else vk.STORAGE_USAGE):
            raise LaunchError(f"the device can't use {image!r} as a {argument.access} image")
        view = image.native.view.value
        info = vk.DescriptorImageInfo(imageView=view, imageLayout=vk.GENERAL_LAYOUT)
        return self._write(argument.binding, pImageInfo=info, pTexelBufferView=u64(view))

    def _sampler(self, state: Sampler | ConstantSampler, images: Sequence[Image]) -> Handle:
        for image in images:
            if not state.normalized and image.type not in _PLAIN_IMAGES:
                raise LaunchError(f"on Vulkan, a Sampler for a {image.type} image needs normalized=True")
        # Both borders are all zeros, so either will do for a sampler that reads both kinds of image.
        border = _INTEGER_BORDER if all(image.holds_integers for image in images) else _FLOAT_BORDER
        if (state, border) not in self._samplers:
            filter, mode = FILTERS.index(state.filter), _ADDRESS_MODES[state.addressing]
            info = vk.SamplerCreateInfo(
                magFilter=filter,
                minFilter=filter,
                **{f"addressMode{axis}": mode for axis in "UVW"},
                borderColor=border,
                unnormalizedCoordinates=not state.normalized,
            )
            self._samplers[state, border] = self._device.create(info)
        return self._samplers[state, border]
