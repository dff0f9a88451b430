"""The YAML writer gives the same text as PyYAML's own dumper."""

import math

import pytest
import yaml

from lacli.config import yaml_writer

TEXTS = ["", "no", "010", "1.5", "null", "a: b", "#x", " x", "é 漢", "two\nlines", "<<", "x " * 80]
DOCUMENT = {
    "numbers": [1, 1.0, True, None, 0.0, -0.0, 1e-20, 10**30, math.inf, math.nan, "1", "True"],
    "texts": TEXTS,
    "keys": {text: [[text], {}] for text in TEXTS},
    "table": [[[n / 7 for n in range(30)], []], {"a": {"b": 1}}, 2],
}


@pytest.mark.parametrize("dumper", [yaml.SafeDumper, yaml_writer._DUMPER])
def test_the_text_equals_that_of_pyyaml(monkeypatch, dumper):
    monkeypatch.setattr(yaml_writer, "_DUMPER", dumper)
    options = {"default_flow_style": None, "sort_keys": False, "width": 100, "allow_unicode": True}
    assert yaml_writer.format_yaml(DOCUMENT) == yaml.dump(DOCUMENT, Dumper=dumper, **options)
