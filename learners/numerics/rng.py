"""A counter-based random number generator for Numba kernels.

A key is 64 random bits. `derive_key(key, index)` hashes it into independent keys, and each
`draw_*` function converts one key into one variate. There is no mutable state, so a draw does not
depend on which other draws were made, in what order or in which thread.
"""

import math

import numpy as np

from learners.numerics.jit import inline_kernel
from otio.arrays import Floats


def make_random_key(seed: int) -> np.uint64:
    """Convert `seed` into the root key from which a kernel derives all its random numbers."""
    return np.uint64(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@inline_kernel
def derive_key(key: np.uint64, index: int | np.int64) -> np.uint64:
    """Return output number `index` of the SplitMix64 generator that is seeded with `key`.

    Steele, Lea & Flood (2014), Fast splittable pseudorandom number generators.
    """
    bits = key + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def draw_uniform(bits: np.uint64) -> float:
    """Convert the top 53 of 64 random `bits` into a uniform variate in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inline_kernel
def draw_integer(bits: np.uint64, count: int) -> int:
    """Convert 64 random `bits` into a uniform integer in [0, `count`)."""
    return int(draw_uniform(bits) * count)


_LAYER_COUNT = 1024
_TAIL_START = 4.038849846109505  # the x at which the tail begins if all layers have equal areas


def _compute_layer_widths() -> Floats:
    """Return the half-widths of the equal-area layers that cover exp(-x²/2), bottom first."""
    height = math.exp(-(_TAIL_START**2) / 2)
    area = _TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL_START / math.sqrt(2))
    widths = [area / height, _TAIL_START]
    while len(widths) < _LAYER_COUNT:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _compute_layer_widths()


@inline_kernel
def draw_normal(bits: np.uint64) -> float:
    """Convert 64 random `bits` into a standard normal variate.

    Marsaglia & Tsang (2000), The ziggurat method for generating random variables.
    """
    while True:
        layer = np.int64(bits) & (_LAYER_COUNT - 1)
        x: float = (np.int64(bits) >> 11) * 2.0**-52 * _WIDTHS[layer]
        if abs(x) < _WIDTHS[layer + 1]:  # the layer lies entirely below the density here
            return x
        if layer == 0:  # sample the tail by rejection from an exponential distribution
            while True:
                excess = -math.log1p(-draw_uniform(derive_key(bits, 0))) / _TAIL_START
                if -2 * math.log1p(-draw_uniform(derive_key(bits, 1))) > excess * excess:
                    return math.copysign(_TAIL_START + excess, x)
                bits = derive_key(bits, 2)
        # Between the two widths, accept x if a uniform height in the layer is below the density.
        bottom = math.exp(-(_WIDTHS[layer] ** 2) / 2)
        top = math.exp(-(_WIDTHS[layer + 1] ** 2) / 2)
        if bottom + draw_uniform(derive_key(bits, 0)) * (top - bottom) < math.exp(-x * x / 2):
            return x
        bits = derive_key(bits, 1)
