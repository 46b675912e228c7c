import numpy as np
import pytest

from memvouch.inference.runtime import product


@pytest.mark.parametrize(
    ("left", "right"), [((5, 384), (384, 256)), ((0, 384), (384, 256)), ((2, 12, 7, 32), (2, 12, 32, 7))]
)
def test_a_product_is_numpys(left, right):
    chance = np.random.default_rng(0)
    one = chance.standard_normal(left, np.float32)
    turned = chance.standard_normal(right[::-1], np.float32).T
    np.testing.assert_allclose(product(one, turned), one @ turned, atol=1e-3, strict=True)
