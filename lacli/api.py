"""The functions that validate and run configs, and that copy the shipped configs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lacli.components.plugins import load_plugin
from lacli.config.loader import ConfigSource, load_experiment
from lacli.config.values import convert_to_builtins
from lacli.engines.selection import EngineName
from lacli.errors import InputError
from lacli.experiment.simulation import Simulation
from lacli.experiment.workflow import run_simulations
from lacli.files import write_atomically
from lacli.results.result import Result
lazy from lacli.tables.notebook import make_displayable

type StrPath = str | os.PathLike[str]


def prepare_simulations(
    configs: Iterable[ConfigSource],
    plugins: Iterable[StrPath] = (),
    *,
    name: str | None = None,
    keep_trials: bool = False,
    **overrides: Any,
) -> list[Simulation]:
    """Validate every config before any runs, and report all of their errors together."""
    if isinstance(plugins, str | os.PathLike):
        raise InputError(f"plugins must be a list of paths, such as [{os.fspath(plugins)!r}]")
    if not isinstance(name, str | None):
        raise InputError(f"name must be a string, not {name!r}")
    for plugin in plugins:
        load_plugin(plugin)
    simulations, messages = [], []
    for config in configs:
        try:
            experiment = load_experiment(config, convert_to_builtins(overrides))
            experiment = replace(experiment, name=name or experiment.name)
            simulations.append(Simulation(experiment, keep_trials))
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(dict.fromkeys(messages)))
    return simulations


def run(
    config: ConfigSource,
    out: StrPath | None = None,
    *,
    name: str | None = None,
    trials: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    engine: EngineName = "auto",
    scheduler: str | None = None,
    plugins: Sequence[StrPath] = (),
    keep_trials: bool = False,
    progress: bool = True,
    fresh: bool = False,
) -> Result:
    """Run `config`, which is a path or a mapping, and return its result.

    With `out`, the result is also stored in `out/name`, and the cells that earlier runs completed
    there are reused unless `fresh` is true. `name` defaults to the stem of the config's file.

    `trials`, `steps` and `seed` override the config. `plugins` lists Python files to load first.
    With `keep_trials`, `Result.trials` has a row for each trial, and `out` also gets trials.csv.
    `progress` shows a progress bar if standard error is a terminal.

    `jobs` is the thread count, which defaults to the number of usable cores. `scheduler` is the
    address of a Dask scheduler to run on instead. Neither they nor `engine` change the result.

    Invalid input raises `InputError` before any trial runs. Other failures raise `LacliError`.
    """
    simulations = prepare_simulations(
        [config], plugins, name=name, keep_trials=keep_trials, trials=trials, steps=steps, seed=seed
    )
    output_root = None if out is None else Path(out)
    (result,) = run_simulations(
        simulations,
        output_root,
        jobs=jobs,
        engine=engine,
        scheduler=scheduler,
        progress=progress,
        fresh=fresh,
    )
    return make_displayable(result)


def list_shipped_configs() -> Iterator[Path]:
    package = Path(__file__).parent
    directory = package / "configs"  # in a wheel; in a checkout, it is beside the package
    yield from sorted(
        (directory if directory.is_dir() else package.parent / "configs").glob("*.yaml")
    )


def copy_shipped_configs(directory: StrPath) -> dict[Path, bool]:
    """Copy the shipped configs into `directory`, and map each path to whether it was written."""
    is_copied = {}
    for config in list_shipped_configs():
        target = Path(directory) / config.name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            is_copied[target] = not os.path.lexists(target)
            if is_copied[target]:
                write_atomically(target, config.read_bytes())
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from error
    return is_copied
