"""Reads the section of a table of teachers, and checks the constraints among its keys."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from lacli.components.teacher_weights import normalize_weights
from lacli.config import limits
from lacli.config.availability import read_availability
from lacli.config.schema_builders import SUM_TOLERANCE
from lacli.config.sweeps import read_sweep
from lacli.config.tables import InvalidSectionError, TableReader
from lacli.config.validation_errors import KeyPath, ValidationErrors
from lacli.config.weight_sweeps import (
    count_weight_vectors,
    is_weight_sweep,
    list_weight_vectors,
    make_weight_settings,
)
from lacli.environments.setup import DELAY, FloatArray, Setup
from lacli.environments.table import noise, responses, switches
from lacli.lanes import INT

type _Settings = dict[str, list[float]]

_TABLE_KEYS = ("penalty", "reward", "probabilities")
_SWITCHES: dict[str, type[switches.Switch]] = {
    "probability": switches.RandomSwitch,
    "every": switches.PeriodicSwitch,
    "at": switches.ScheduledSwitch,
    "matrix": switches.MarkovSwitch,
}
_HEADINGS = {
    "variance": "Noise variance",
    "switch_probability": "Switching probability",
    "switch_every": "Steps between switches",
}
_CUT_TOLERANCE = 1e-9
_MIN_RETAINED_VARIANCE = 0.5  # the fraction of `variance` that the default cut must leave


class TeacherTableReader(TableReader):
    def read_setups(self, setup: Setup) -> list[Setup]:
        section, self._setup = self.section, setup
        rewards = self._read_phases()
        setup.values["response"] = responses.BernoulliResponse()
        if "responses" in section:
            levels = self.scale_rewards(np.array(section["responses"], float))
            setup.values |= {"probabilities": rewards, "levels": levels[None]}
            setup.values["response"] = responses.CategoricalResponse(len(levels))
            rewards = (rewards * levels).cumsum(axis=-1)[..., -1].clip(0, 1)
            if "noise" in section:
                self.add_error(
                    ["noise"], "the Q-model's responses take no noise; remove one of them"
                )
        table_count, teacher_count, action_count = rewards.shape
        self.check_limit(teacher_count, "teachers", limits.MAX_TEACHERS)
        if "noise" in section and "responses" not in section:
            self._read_noise(rewards)
        setup.values["rewards"] = rewards
        self._read_switching(table_count if table_count > 1 else action_count)
        variants: list[_Settings] = [{}]
        if isinstance(setup.values["response"], responses.ClippedResponse):
            # The means after clipping depend on the variance.
            variants = [{"variance": [variance]} for variance in setup.settings["variance"]]
        availabilities = read_availability(self, setup, action_count, len(variants))
        variant_count = len(variants) * len(availabilities)
        # These vectors are input arrays of the program, so the setups share compiled code.
        return [
            replace(
                setup,
                values=setup.values | {"weights": weights, "availability": availability},
                settings=setup.settings | variant | weight_settings | availability_settings,
            )
            for weights, weight_settings in self._read_weights(teacher_count, variant_count)
            for availability, availability_settings in availabilities
            for variant in variants
        ]

    def _select_key(
        self, section: dict[str, Any], key_path: KeyPath, choices: tuple[str, ...]
    ) -> str:
        present = [choice for choice in choices if choice in section]
        if len(present) != 1:
            detail = f", not {' and '.join(present)}" if present else ""
            self.abort(key_path, f"give one of {', '.join(choices)}{detail}")
        return present[0]

    def _read_setting(self, setting: str, outer: str, inner: str) -> list[float]:
        setup, key_path = self._setup, (*self.key_path, outer, inner)
        setup.config = replace(
            setup.config,
            key_paths=frozendict(setup.config.key_paths) | {setting: (outer, inner)},
            headings=frozendict(setup.config.headings) | {setting: _HEADINGS[setting]},
        )
        values = read_sweep(self.section[outer][inner], key_path, self.errors, inner == "every")
        setup.settings[setting] = values
        return values

    def _read_phases(self) -> FloatArray:
        section = self.section
        if self._select_key(section, (), (*_TABLE_KEYS, "phases")) != "phases":
            return self._read_phase(section, ())[None]
        section["phases"] = [dict(phase) for phase in section["phases"]]
        tables = [
            self._read_phase(phase, ("phases", index))
            for index, phase in enumerate(section["phases"])
        ]
        for index, table in enumerate(tables):
            if table.shape != tables[0].shape:
                sizes = (" × ".join(map(str, t.shape)) for t in (table, tables[0]))
                self.abort(
                    ("phases", index), "this table is {}, but the first is {}".format(*sizes)
                )
        if "switching" not in section:
            self.add_error(["phases"], "the phases never change; add switching: {every: 100}")
        return np.stack(tables)

    def _read_phase(self, parent: dict[str, Any], key_path: KeyPath) -> FloatArray:
        """Return mean rewards by teacher and action; for the Q-model, response probabilities."""
        key = self._select_key(parent, key_path, _TABLE_KEYS)
        key_path = (*key_path, key)
        if (key == "probabilities") != ("responses" in self.section):
            self.abort(key_path, "the Q-model needs both `responses` and `probabilities`")
        if isinstance(file := parent[key], str):
            parent[key], names, _ = self.read_table(file, key_path, self.scale, "teacher")
            self.set_action_names(names, key_path, file)
        table = self.convert_to_array(parent[key], key_path)
        if key == "probabilities":
            if table.shape[-1] != (levels := len(self.section["responses"])):
                self.abort(key_path, f"each row needs {levels} values, one for each of `responses`")
            return self._normalize_rows(table, key_path).reshape(-1, *table.shape[-2:])
        if "scale" not in self.section:
            return np.atleast_2d(1 - table if key == "penalty" else table)
        worst, best = self.scale
        if key == "penalty" and worst < best:
            self.add_error(["scale"], f"the worst penalty comes first; write [{best:g}, {worst:g}]")
        return np.atleast_2d(self.scale_rewards(table))

    def _normalize_rows(self, rows: FloatArray, key_path: KeyPath) -> FloatArray:
        sums = rows.clip(0, 1).sum(axis=-1)
        invalid_indices = np.argwhere(abs(sums - 1) > SUM_TOLERANCE).tolist()
        for index in invalid_indices:
            self.add_error(
                (*key_path, *index), f"this row sums to {sums[tuple(index)]:.9g}; it must sum to 1"
            )
        return rows.clip(0, 1) if invalid_indices else np.asarray(rows.clip(0, 1) / sums[..., None])

    def _read_noise(self, rewards: FloatArray) -> None:
        setup, cut = self._setup, self.section["noise"].get("cut")
        variances = self._read_setting("variance", "noise", "variance")
        max_cut = np.minimum(rewards, 1 - rewards).min()
        if cut == "clip":
            setup.values["response"] = responses.ClippedResponse()
            if len(variances) > limits.MAX_JOBS:
                limit = f"the limit of {limits.MAX_JOBS:,} for `cut: clip`"
                self.abort(["noise"], f"{len(variances):,} variances is more than {limit}")
        elif cut in (None, "widest"):
            setup.values["response"] = responses.PerActionCutResponse()
            if cut is None and max_cut >= 0:
                self._check_default_cut(float(max_cut), max(variances, default=0))
        else:
            setup.values |= {
                "response": responses.GaussianResponse(),
                "cut": np.array([[cut]], float),
            }
            if 0 <= max_cut < cut - _CUT_TOLERANCE:
                hint = f"use at most {max_cut:.9g}, or `widest`, or `clip`"
                problem = f"a cut of {cut} takes responses outside [0, 1]"
                self.add_error(["noise", "cut"], f"{problem}; {hint}")
        if isinstance(cut, str | None) and len(variances) * rewards.size > limits.MAX_NOISE_ENTRIES:
            message = (
                f"variances times table values is over {limits.MAX_NOISE_ENTRIES:,}, the limit"
            )
            self.abort(["noise"], f"without a number for `cut`, {message}")

    def _check_default_cut(self, cut: float, variance: float) -> None:
        """`cut` is the minimum distance from a mean to 0 or 1, and `variance` is the maximum."""
        retained = noise.compute_truncated_variance(cut, variance)
        if retained < _MIN_RETAINED_VARIANCE * variance:
            self.add_error(
                ["noise"],
                f"without `cut`, one action's noise is cut at ±{cut:.3g} to stay within [0, 1], "
                f"which reduces a variance of {variance:g} to {retained:.2g}; add `cut: widest` "
                "to accept that, or `cut: clip` to clip the responses, or lower `variance`",
            )

    def _read_weights(
        self, teacher_count: int, variant_count: int
    ) -> list[tuple[FloatArray, _Settings]]:
        """Return each normalised vector, with its settings if `weights` is a sweep."""
        setting = self.section.get("weights", [1] * teacher_count)
        if not is_weight_sweep(setting):
            return [(self._read_weight_vector(setting, ["weights"], teacher_count), {})]
        if isinstance(setting, dict) and not 1 <= setting["divisions"] <= limits.MAX_JOBS:
            raise InvalidSectionError  # the schema has reported it
        self._check_weight_sweep_size(count_weight_vectors(setting, teacher_count), variant_count)
        sweep: dict[str, tuple[FloatArray, _Settings]] = {}
        for index, vector in enumerate(list_weight_vectors(setting, teacher_count)):
            weights = self._read_weight_vector(vector, ["weights", index], teacher_count)
            settings = make_weight_settings(np.clip(vector, 0, None).tolist())
            if (key := repr(settings)) in sweep:
                problem = "after normalisation, this vector is in the sweep twice"
                self.abort(["weights", index], f"{problem}; remove one")
            sweep[key] = weights, settings
        config = self._setup.config
        headings = {name: f"Weight of teacher {n}" for n, name in enumerate(settings, start=1)}
        self._setup.config = replace(
            config,
            key_paths=frozendict(config.key_paths) | dict.fromkeys(settings, ("weights",)),
            headings=frozendict(config.headings) | headings,
        )
        return list(sweep.values())

    def _check_weight_sweep_size(self, vector_count: int, variant_count: int) -> None:
        """Each vector multiplies the setups, the cells and the tables of this section."""
        setup, listed_count = self._setup, len(self.section.get("cells", [{}]))
        # The section's own reader reports the errors in `delay`.
        delays = read_sweep(self.section.get(DELAY, 0), (), ValidationErrors(""), is_integer=True)
        table_size = setup.values["rewards"].size * len(setup.settings.get("variance", [0]))
        max_count = min(
            limits.MAX_JOBS // variant_count,
            limits.MAX_CELLS // (setup.cell_count * len(delays)),
            limits.MAX_NOISE_ENTRIES // table_size,
        )
        if vector_count > (max_count := max(max_count // listed_count, 1)):
            count = f"{vector_count:,}" if vector_count < 10**12 else "over a trillion"
            problem = f"there are {count} weight vectors, and the limit here is {max_count:,}"
            self.abort(["weights"], f"{problem}; list fewer, or lower `divisions`")

    def _read_weight_vector(
        self, vector: list[float], key_path: KeyPath, teacher_count: int
    ) -> FloatArray:
        weights: FloatArray = np.array(vector, float).clip(0)
        if len(weights) != teacher_count:
            self.abort(key_path, f"there are {len(weights)} weights for {teacher_count} teachers")
        if not weights.any():
            self.abort(key_path, "at least one weight must be above 0")
        return np.array(normalize_weights(weights.tolist()))

    def _read_switching(self, phase_count: int) -> None:
        setup = self._setup
        setup.values["switching"] = None
        if "switching" not in self.section:
            return
        key = self._select_key(self.section["switching"], ["switching"], tuple(_SWITCHES))
        value, key_path = self.section["switching"][key], ("switching", key)
        setup.values["switching"] = _SWITCHES[key]
        if key == "at":
            if any(later <= earlier for earlier, later in pairwise(value)):
                self.abort(key_path, "the times must increase")
            setup.switch_times = [int(time) for time in value]
            if value[0] < 1 or value[-1] > limits.MAX_STEPS:  # the schema has reported it
                raise InvalidSectionError
            setup.values["switch_intervals"] = np.array(
                [[*np.diff([0, *setup.switch_times]), 2**31 - 1]], INT
            )
        elif key == "matrix":
            matrix = self.convert_to_array(value, key_path)
            if matrix.shape != (phase_count, phase_count):
                self.abort(
                    key_path,
                    f"there are {phase_count} phases, so it must be {phase_count} × {phase_count}",
                )
            for index in np.argwhere((matrix > 0) & (matrix < limits.MIN_PROBABILITY)).tolist():
                self.add_error(
                    (*key_path, *index),
                    f"this is too small to draw; use 0, or at least {limits.MIN_PROBABILITY:g}",
                )
            running_sums = self._normalize_rows(matrix, key_path).cumsum(axis=1)[:, :-1]
            setup.values["transitions"] = responses.compute_cutoff_table(running_sums).T
        else:
            self._read_setting(f"switch_{key}", "switching", key)
            setup.switch_every = "switch_every" if key == "every" else None
