"""Lists of parts that share what they have in common, against plain copies."""

import random

import pytest

from spirvgen.expand.patched import with_part


@pytest.mark.parametrize("length", [1, 128, 129, 1024, 1025])
def test_a_change_leaves_every_earlier_version_as_it_was(length):
    rng, original = random.Random(length), [object() for _ in range(length)]
    versions = [(original.copy(), original)]
    for index in (0, length - 1, *rng.choices(range(length), k=60)):
        (parts, expected), part = rng.choice(versions[-4:]), object()
        versions.append((with_part(parts, index, part), [*expected[:index], part, *expected[index + 1 :]]))
    for parts, expected in versions:
        assert (len(parts), list(parts), parts[-1], parts[:-1]) == (length, expected, expected[-1], expected[:-1])
