import pytest

from lacli.config.spreadsheet import sources


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_CHARACTERS", 2**16)
