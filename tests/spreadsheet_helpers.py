"""Small tables, and functions that read them from a file."""

import math

import numpy as np
import pytest
from helpers import L_RI, make_config, write_file

from lacli import InputError
from lacli.config.loader import load_experiment
from lacli.config.spreadsheet import read_sheet

GAME = {"low": -math.inf, "high": math.inf, "row_kind": "action"}
TRACE = {"low": 200, "high": 0, "row_kind": "step"}
ROWS = [[0.27, 0.65, 1], [0.35, 0, 0.29]]
NAMES = ["Öl", "b, c", "d"]
NAMED = 'Teacher,Öl,"b, c",d\nAnn,0.27,0.65,1\nBo,0.35,0,0.29\n'
LOG = "step,server,latency\n10,b,30\n10,a,40\n9,b,10\n9,a,20\n"
LOG_KEYS = {"step_column": "step", "action_column": "server", "reward_column": "latency"}


def read_table(content, **options):
    sheet = read_sheet(write_file("t.csv", content), **options)
    return sheet.values.tolist(), sheet.action_names, sheet.row_names


def get_error(content, **options):
    with pytest.raises(InputError) as caught:
        read_table(content, **options)
    return str(caught.value)


def load_section(environment):
    return load_experiment(make_config(environment, L_RI)).document["environments"]["e"]


LATENCIES = np.random.default_rng(1).integers(0, 800, (12_000, 2)) / 4
LABEL_COLUMNS = {
    "": lambda n: n,
    "round": lambda n: n + 1,
    "when": lambda n: f"2024-01-05 {n // 60 % 24:02}:{n % 60:02}:00.5",
    "Datum": lambda n: f"{n % 28 + 1:02}.02.2024",
    "clock": lambda n: f"{n % 12 + 1}:30 PM",
    "Time": lambda n: n % 24,
    "time (s)": lambda n: n / 100,
}
AMBIGUOUS_COLUMNS = {
    "n": lambda n: n + 1,
    "at": lambda n: 1_700_000_000 + n // 2,
    "elapsed (s)": lambda n: n / 100,
    "Zeit": lambda n: n / 100,
}


def format_trace(heading, separator=",", rows=LATENCIES):
    get_label = (LABEL_COLUMNS | AMBIGUOUS_COLUMNS)[heading]
    lines = [(heading, "Öl", "b"), *((get_label(n), *row) for n, row in enumerate(rows.tolist()))]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)
