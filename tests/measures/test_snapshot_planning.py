import numpy as np
import pytest
from helpers import L_RI, invoke_command, make_config, run_experiment, write_file

from lacli.errors import LacliError
from lacli.lanes import zeros
from lacli.measures import Snapshot, register


def test_snapshots_end_at_the_step_at_which_their_trial_stops():
    @register("subject")
    class Subject(Snapshot):
        def value(self, system):
            return zeros(2) + system.step

    options = {"until": 0.9, "trials": 1, "measures": ["subject"], "snapshots": 3}
    result = run_experiment([1, 0], L_RI | {"a": 0.03}, steps=10**6, engine="numpy", **options)
    steps = np.unique(result.snapshots["step"]).tolist()
    assert steps[-1] == result.summary["steps_to_converge"][0] and len(steps) == 3
    assert result.snapshots["value"].tolist() == result.snapshots["step"].tolist()


@pytest.mark.parametrize(
    ("compute_value", "message"),
    [(lambda: zeros(3) + zeros(4), "different lengths"), (lambda: zeros(10**5), "values in snap")],
)
def test_check_traces_snapshots_and_applies_their_limit(compute_value, message):
    @register("subject")
    class Subject(Snapshot):
        def value(self, system):
            return compute_value()

    document = make_config([0.8, 0.5], L_RI, measures=["subject"], snapshots=100)
    with pytest.raises(LacliError, match=message):
        invoke_command("check", write_file("config.yaml", document))
