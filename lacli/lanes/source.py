"""Locates user code on the call stack, and analyses the bodies of its `for` statements."""

import dis
import inspect
import os
import sys
from collections.abc import Collection, Hashable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FrameType

import numpy as np

from lacli.errors import RuleError

type CallSite = tuple[tuple[CodeType, Hashable], ...]  # code and source span, innermost first

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
_ENTRY_FILE = str(_PACKAGE_DIRECTORY / "compiler" / "model.py")  # It makes every call to a model.
_OPERATOR_FILES = {
    str(_PACKAGE_DIRECTORY / "lanes" / f"{name}.py") for name in ("values", "functions", "memory")
}
_NO_FALLTHROUGH_OPS = "RETURN_VALUE", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD"

EARLY_EXIT_MESSAGE = (
    "`break` and `return` cannot leave `when`, `repeat` or `repeat_while`, as trials would leave "
    "at different times. Put the condition in `repeat_while`, or the rest of the body in `when`"
)


@cache
def is_installed_file(filename: str) -> bool:
    return bool({"site-packages", "dist-packages"} & set(Path(filename).parts))


@cache
def is_lacli_file(filename: str) -> bool:
    return _PACKAGE_DIRECTORY in Path(filename).parents


@cache
def is_user_file(filename: str) -> bool:
    """Return whether the file is outside lacli, NumPy and the standard library."""
    directories = Path(filename).parents
    is_standard = Path(os.__file__).parent in directories and not is_installed_file(filename)
    is_numpy = Path(np.__file__).parent in directories
    is_frozen = filename.startswith("<frozen")
    return not (is_standard or is_numpy or is_frozen or is_lacli_file(filename))


def walk_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield `frame` and its callers within the model, innermost first."""
    while frame and frame.f_code.co_filename != _ENTRY_FILE:
        yield frame
        frame = frame.f_back


def get_user_location() -> str:
    """Return the innermost user location, such as "rule.py:13", or "" if there is none."""
    for frame in walk_frames(sys._getframe(1)):
        if is_user_file(frame.f_code.co_filename):
            return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
    return ""


def find_call_site(outer_frames: Collection[FrameType]) -> CallSite:
    """Return the user's calls in progress, out to the innermost of `outer_frames`."""
    calls = []
    for frame in walk_frames(sys._getframe(1)):
        if is_user_file(frame.f_code.co_filename):
            calls.append((frame.f_code, _list_positions(frame.f_code)[frame.f_lasti // 2]))
        if frame in outer_frames:
            break
    return tuple(calls)


@lru_cache(maxsize=1024)
def _list_positions(code: CodeType) -> list[Hashable]:
    return list(code.co_positions())


def is_called_by_user() -> bool:
    """Return whether user code invoked the operator that is being evaluated."""
    for frame in walk_frames(sys._getframe(1)):
        if frame.f_code.co_filename not in _OPERATOR_FILES:
            return is_user_file(frame.f_code.co_filename)
    return False


def check_loop_body(
    frame: FrameType | None, is_loop: bool, condition_variables: Collection[str] = ()
) -> None:
    """Reject a `for` statement whose body exits early, or exports a value in a local variable.

    Python runs a body for all trials or for none, so only a Part's attributes can be masked.
    `condition_variables` are the local variables that the loop's condition reads.
    """
    while frame:
        code = frame.f_code
        if is_user_file(code.co_filename) and (
            message := _find_body_error(code, frame.f_lasti, is_loop, (*condition_variables,))
        ):
            raise RuleError(message)
        frame = frame.f_back if code.co_flags & inspect.CO_GENERATOR else None


@lru_cache(maxsize=1024)
def _find_body_error(
    code: CodeType, offset: int, is_loop: bool, condition_variables: tuple[str, ...]
) -> str:
    instructions = list(dis.get_instructions(code))
    index_by_offset = {instruction.offset: n for n, instruction in enumerate(instructions)}
    header = max(index for start, index in index_by_offset.items() if start <= offset)
    if instructions[header].opname != "FOR_ITER":
        return ""
    end = index_by_offset[instructions[header].argval]
    body = instructions[header + 1 : end]
    targets = [index_by_offset[i.argval] for i in body if i.opcode in dis.hasjump]
    # A long backward jump targets FOR_ITER's EXTENDED_ARG, and a final `break` emits no jump.
    has_break = any(not header - 1 <= n < end for n in targets) or body[-1].opname == "POP_TOP"
    if has_break or any(instruction.opname.startswith("RETURN") for instruction in body):
        return EARLY_EXIT_MESSAGE
    stored = [name for i in body for access, name in _get_accesses(i) if access == "STORE"]
    successor = header if is_loop else end
    for name in dict.fromkeys(stored):
        if name in condition_variables or _is_live(instructions, index_by_offset, successor, name):
            return (
                f"the variable `{name}` is set inside this `for` statement, and read after it or "
                "in its next iteration. A Python variable cannot differ from trial to trial; "
                f"use an attribute, as in `state = Part()` and `state.{name} = ...`"
            )
    return ""


def _get_accesses(instruction: dis.Instruction) -> Iterator[tuple[str, str]]:
    """Yield ("LOAD" or "STORE", name) for each local variable that `instruction` accesses."""
    opname, argument = instruction.opname, instruction.argval
    # LOAD_FAST_AND_CLEAR only saves a variable around an inlined comprehension.
    if ("FAST" in opname or "DEREF" in opname) and "CLEAR" not in opname:
        accesses = [word for word in opname.split("_") if word in ("LOAD", "STORE")]
        names = argument if isinstance(argument, tuple) else [argument]
        yield from zip(accesses, names, strict=False)


def _is_live(
    instructions: list[dis.Instruction], index_by_offset: dict[int, int], start: int, name: str
) -> bool:
    """Return whether some path from index `start` loads the variable before it stores it."""
    pending, visited = [start], set()
    while pending:
        if (index := pending.pop()) in visited or index >= len(instructions):
            continue
        visited.add(index)
        instruction = instructions[index]
        access = next((a for a, variable in _get_accesses(instruction) if variable == name), None)
        if access == "LOAD":
            return True
        if access is None and instruction.opcode in dis.hasjump:
            pending.append(index_by_offset[instruction.argval])
        if access is None and not instruction.opname.startswith(_NO_FALLTHROUGH_OPS):
            pending.append(index + 1)
    return False
