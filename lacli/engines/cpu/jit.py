"""Compiles LLVM IR to machine code for the host processor."""

import ctypes
import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from lacli.compiler.llvm.cpu import SCALAR_HEADER, UNOPTIMIZED_HEADER
from lacli.compiler.target import Processor
from lacli.engines.cache import get_cache_path, read_or_compile

_FUNCTION_TYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # a call releases the GIL
# The Skylake server core, on which scalar loads make a step up to 1.4 times faster than gathers.
_SKYLAKE_PROCESSORS = frozenset({"skylake-avx512", "cascadelake", "cooperlake"})
_lock = threading.Lock()
_libraries: dict[str, Library] = {}


@cache
def get_host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system
        return ""


def detect_processor() -> Processor:
    features = get_host_features().split(",")
    if "+avx512f" not in features:
        return Processor(has_permute="+avx2" in features)
    processor = Processor(512, 32, has_permute=True, has_masks=True)
    if llvm.get_host_cpu_name() in _SKYLAKE_PROCESSORS:
        return processor._replace(has_fast_masked_store=True, vector_unit_count=2)
    return processor._replace(has_fast_gather=True)


class Library:
    """The loaded `start` and `advance` functions of one program."""

    def __init__(self, object_code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _create_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self.start = _FUNCTION_TYPE(self._engine.get_function_address("start"))
        self.advance = _FUNCTION_TYPE(self._engine.get_function_address("advance"))


def load_library(code: str) -> Library:
    with _lock:
        if code not in _libraries:
            _libraries[code] = Library(read_or_compile(_get_path(code), lambda: _compile(code)))
        return _libraries[code]


def is_compiled(code: str) -> bool:
    return code in _libraries or os.access(_get_path(code), os.R_OK)


def emit_assembly(code: str) -> str:
    machine = _create_machine(code)
    return str(machine.emit_assembly(_optimize(code, machine)))


def _create_machine(code: str = "") -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    level = 0 if code.startswith(UNOPTIMIZED_HEADER) else 2
    return target.create_target_machine(
        llvm.get_host_cpu_name(), get_host_features(), opt=level, jit=True
    )


def _optimize(code: str, machine: Any) -> Any:
    module = llvm.parse_assembly(code)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    # No pass here reorders or fuses floating-point arithmetic.
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.slp_vectorization = False
    options.loop_vectorization, options.loop_interleaving = True, False
    builder = llvm.create_pass_builder(machine, options)
    if code.startswith(SCALAR_HEADER):
        passes = builder.getModulePassManager()
    else:  # it is already vectorised and simplified, so more passes only add compile time
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_loop_rotate_pass()
        passes.add_aggressive_dce_pass()
    passes.run(module, builder)
    return module


def _compile(code: str) -> bytes:
    machine = _create_machine(code)
    return bytes(machine.emit_object(_optimize(code, machine)))


def _get_path(code: str) -> Path:
    host = llvm.get_process_triple(), llvm.get_host_cpu_name(), get_host_features()
    return get_cache_path(__file__, *host, code)
