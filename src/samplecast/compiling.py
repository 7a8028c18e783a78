"""Compiling with Numba: once for each processor, and with a word to whoever has to wait."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
#: What the wait is for, by the package whose function is being compiled.
_PARTS = {
    "samplecast.models.boosting": "the boosting engine",
    "samplecast.models.gp": "the Gaussian model",
    "samplecast.learners": "the gene ranking, scaling and classifiers",
    "samplecast.targets": "the concordance index",
    "samplecast.prepare": "the dose-response fits",
}


class _LinkedOnly(codegen.JITCodeLibrary):
    """LLVM code that is optimised, and made into machine code, only as part of its callers.

    Numba would do both again at each level of calls, and has no public way to say otherwise.
    """

    _final_module: Any

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        # Callers link the whole. The JIT engine needs only the variables that Numba will set.
        whole = self._final_module
        for function in self.get_defined_functions():
            if function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.linkonce_odr
        self._shared_module = whole
        common = (str(v) for v in whole.global_variables if v.linkage == llvm.Linkage.common)
        self._final_module = llvm.parse_assembly("\n".join(common))


class _LinkingCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _library: None, *rest: Any) -> None:
        super().__init__(typing, target, _LinkedOnly(target.codegen(), "linked"), *rest)


def compiled(function: Function, **options: Any) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its callers."""
    options |= {"no_cpython_wrapper": True, "pipeline_class": _LinkingCompiler}
    return cast(Function, numba.njit(function, **_OPTIONS, **options))


def cached(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls, and keep its machine code between runs."""
    # Numba notices edits to the function's own file only, but names the cache after the function.
    function.__qualname__ += f"_{_source_digest(Path(function.__code__.co_filename).parent)}"
    dispatcher = numba.njit(function, **_OPTIONS, **options)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _notice.how_often = "on every run, until NUMBA_CACHE_DIR names a writable folder"
    return cast(Function, dispatcher)


@cache
def _source_digest(package: Path) -> str:
    sources = (path.read_bytes() for path in sorted(package.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


class _Notice(event.Listener):
    """Explains the wait, once for each part. Loading from the cache is no compilation event."""

    def __init__(self) -> None:
        self._unannounced = dict(_PARTS)
        self.how_often = "once"

    def on_start(self, compilation: Any) -> None:
        package = compilation.data["dispatcher"].__module__.rpartition(".")[0]
        if part := self._unannounced.pop(package, None):
            logging.getLogger("samplecast").info(
                "Compiling %s for this processor. This takes up to 20 seconds, and happens %s.",
                part,
                self.how_often,
            )

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


_notice = _Notice()
event.register("numba:compile", _notice)
