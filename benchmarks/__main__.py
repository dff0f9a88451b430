"""Time lacli and its baselines, check that they agree, and print Markdown tables."""

import argparse
import logging
import os
import re
import tempfile

from benchmarks import against_c, features, gpu, networks, peers, shapes
from benchmarks.harness import CHECKOUT

PAGE = CHECKOUT / "docs/performance.md"
SECTIONS = {
    "workloads": against_c.compare_workloads,
    "actions": against_c.compare_action_counts,
    "worlds": against_c.compare_worlds,
    "avx2": against_c.compare_without_avx512,
    "overheads": features.measure_overheads,
    "schemes": features.measure_schemes,
    "environments": features.measure_environments,
    "shapes": shapes.measure_shapes,
    "players": shapes.measure_many_players,
    "auto": shapes.measure_engine_selection,
    "scaling": shapes.measure_scaling,
    "reproduce": shapes.measure_reproduce,
    "batched": peers.compare_batched,
    "river": peers.compare_river,
    "networks": networks.compare_networks,
    "gpu": gpu.compare_workloads,
    "gpu-processes": gpu.compare_processes,
}


def format_table(rows):
    for index, row in enumerate(rows):
        yield "| " + " | ".join(map(str, row)) + " |"
        if not index:
            yield "| --- " * len(row) + "|"


def update_page(section, lines):
    """Replace the table that follows the section's marker, if the page has one."""
    marker, text = f"<!-- {section} -->\n", PAGE.read_text(encoding="utf-8")
    replacement = marker + "".join(f"{line}\n" for line in lines)
    PAGE.write_text(re.sub(rf"{marker}(\|.*\n)*", lambda _: replacement, text), encoding="utf-8")


parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
parser.add_argument("--write", action="store_true", help="also update docs/performance.md")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"unknown sections {sorted(unknown)}; expected any of {list(SECTIONS)}")

logging.getLogger("lacli").setLevel(logging.ERROR)
with tempfile.TemporaryDirectory() as temporary_directory:
    # Subprocesses import this checkout, and cache its bytecode as an installed package does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python_path = os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")]))
    os.environ |= {
        "PYTHONPATH": python_path,
        "PYTHONPYCACHEPREFIX": f"{temporary_directory}/bytecode",
    }
    os.environ["LACLI_CACHE"] = f"{temporary_directory}/cache"
    os.chdir(temporary_directory)
    for section in options.sections or SECTIONS:
        print(f"\n## {section}\n", flush=True)
        lines = []
        for line in format_table(SECTIONS[section]()):
            print(line, flush=True)
            lines.append(line)
        if options.write:
            update_page(section, lines)
