from helpers import FROZEN, make_config

import lacli


def test_another_measure_under_the_same_name_is_not_reused():
    def compute_score(measure, **options):
        measures = [{"measure": measure, "name": "score"}]
        config = make_config([0.9, 0.1], FROZEN, measures=measures, steps=5)
        return lacli.run(config, engine="numpy", **options).summary["score"][0]

    assert compute_score("changes", out="results") != compute_score("external_regret")
    assert compute_score("external_regret", out="results") == compute_score("external_regret")
