"""The keys under which a saved automaton stores its state.

`STORED_FIELDS` maps each attribute of a class to its stored key, or to None if it is not stored.
To rename an attribute, change its name here and leave the key: keys are in users' files. An
attribute with no entry, such as a parameter or a plugin's own attribute, is stored under its name.
The attributes of a part whose key is empty are stored as if they were its owner's.
Tables are stored in the order in which they are created, so that order must not change either.
"""

from collections.abc import Iterable, Mapping

from lacli.compiler.model import FAILED_CHECK, FAILED_STEP, STEPS_STARTED
from lacli.lanes import Part, Random
from lacli.lanes.state import walk_state
from lacli.schemes import bandits, bayesian, cala, fixed_structure, g2, kl_ucb, sela
from lacli.schemes.base import Learner
from lacli.schemes.chooser import Chooser
from lacli.schemes.continuous import ContinuousScheme
from lacli.schemes.estimates import Estimates, Estimator, Leader, WarmUpLearner, Windows
from lacli.schemes.tree import TreeLearner
from lacli.schemes.weighted import Discretized, Scheme
from lacli.trial.agent import Agent
from lacli.trial.step import HostBuffer

type Fields = Mapping[str, str | None]

_COUNTS: Fields = {"totals": "totals", "tries": "tries"}
_OUTCOMES: Fields = {"wins": "wins", "losses": "losses"}
_LEADERS: Fields = {"leaders": None, "leader_count": None}  # only measures read them
STORED_FIELDS: dict[type, Fields] = {
    HostBuffer: {"actions": "chosen", "rewards": None},
    Random: {"a": "a", "b": "b", "c": "c", "counter": "counter"},
    Estimates: {**_COUNTS, "means": "means"},
    Leader: {**_COUNTS, "_action": "_action", "_leader_mean": "_lead", "_upper_bound": "_ceiling"},
    Windows: {
        "length": "length",
        "means": "means",
        "_oldest_indices": "_oldest",
        "_totals": "_totals",
    },
    Agent: {"observation": None},
    Learner: {"rng": "rng", "_step": "_step", "_observation": "observation"},
    Scheme: {"p": "p"},
    Discretized: {"slices": "slices"},
    Chooser: {"action": "action", "initial_probabilities": None},
    ContinuousScheme: {"next_actions": None},  # the trial stores them as "chosen"
    WarmUpLearner: {
        "warm_up_action": "turn",
        "warm_up_steps_left": "first_tries_left",
        "warm_up_counts": "warm_up_counts",
    },
    Estimator: {"estimates": "estimates"},
    TreeLearner: {"leaf": "leaf", "is_permuted": "rearranged"},
    sela.Sela: {"windows": "windows", "age": "age"},
    g2.G2: {"windows": "windows"},
    cala.Cala: {"z": "z"},
    fixed_structure.Tsetlin: {"state": "state"},
    bandits.EpsilonGreedy: {**_LEADERS, "estimates": "estimates"},
    bandits.UpperConfidence: {"totals": "totals", "counts": "tries", **_LEADERS},
    bandits.Ucb1: {"means": "means", "widths": "widths"},
    bandits.WindowedUpperConfidence: {"oldest_index": "oldest"},
    bandits.Thompson: {"rewards": "rewards", "penalties": "penalties"},
    bandits.Exp3: {"log_weights": "log_weights"},
    kl_ucb.KlUcb: {"entropies": "entropies", "search": "search"},
    kl_ucb.BoundSearch: {
        "y": "y",
        "bounds": "bounds",
        "max_residual": "error",
        "iteration_count": "rounds",
    },
    bayesian.DiscretizedBayesianPursuit: {"u": "u"},
    bayesian.ParameterFree: {
        **_OUTCOMES,
        "argmax_counts": "times_best",
        "drawn_count": "drawn",
        "most_probable_action": "likeliest",
        "is_confident": "is_sure",
    },
}
WARM_UP_STEPS_KEY, WARM_UP_COUNTS_KEY = "learner.first_tries_left", "learner.warm_up_counts"
_ENGINE_FIELDS: Fields = {FAILED_CHECK: None, FAILED_STEP: None, STEPS_STARTED: "steps begun"}


def map_attribute_paths(root: Part, root_fields: Fields) -> dict[str, str | None]:
    """Return the stored key for the dotted path of every attribute that `root` holds."""
    stored_keys: dict[str, str | None] = {}
    owners: dict[int, tuple[str | None, Fields]] = {id(vars(root)): ("", root_fields)}
    for path, location, value in walk_state(root):
        prefix, fields = owners[id(location.holder)]
        attribute, *indices = location.keys
        name = fields.get(attribute, attribute)
        is_stored = prefix is not None and name is not None
        key = ".".join(map(str, [f"{prefix}{name}", *indices])) if is_stored else None
        stored_keys[path] = key
        if isinstance(value, Part):
            owners.setdefault(id(vars(value)), (key and f"{key}.", _collect_fields(type(value))))
    return stored_keys


def select_stored_keys(
    attribute_keys: Fields, variables: Iterable[str], tables: Iterable[str]
) -> dict[str, str]:
    """Return the stored key of each of a batch's `variables` and `tables` that is stored."""
    fields = {**attribute_keys, **_ENGINE_FIELDS}
    stored_keys = {path: key for path in variables if (key := fields.get(path, path))}
    return stored_keys | {name: f"table {index}" for index, name in enumerate(tables)}


def _collect_fields(part_class: type) -> Fields:
    declarations = (STORED_FIELDS.get(base, {}) for base in reversed(part_class.__mro__))
    return {attribute: key for fields in declarations for attribute, key in fields.items()}
