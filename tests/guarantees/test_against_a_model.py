from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.guarantees.model_of_the_rules import Comparison


def test_the_store_agrees_with_a_model_of_the_rules(store, clock):
    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.randoms(use_true_random=True))
    def compare(random):
        comparison = Comparison(store, clock, random)
        for _ in range(40):
            comparison.step()

    compare()
    assert store.ledger.verify().ok
