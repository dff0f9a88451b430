"""Any scheme, one step at a time, for use inside another program."""

from lacli.online.automaton import Automaton

__all__ = ["Automaton"]
