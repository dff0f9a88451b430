import pytest
from helpers import L_RI, invoke_command, make_config, write_file


@pytest.mark.parametrize("name", ["HOME", "Home.", "Ho me", "Office"])
def test_the_summary_names_two_nodes_that_may_be_one(name, caplog):
    write_file("edges.csv", f"from,to\nHome,Work\n{name},Park\n")
    environment = {"kind": "cellular", "edges": "edges.csv", "payoffs": [[0, 1], [1, 0]]}
    invoke_command("check", write_file("config.yaml", make_config(environment, L_RI, snapshots=0)))
    assert (f"'Home' and {name!r} as different nodes" in caplog.text) == (name != "Office")
