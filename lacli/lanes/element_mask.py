"""Hides some elements of vectors from reductions, so that a rule sees only a subset of them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from lacli.lanes.backend import INT, get_backend
from lacli.lanes.source import CallSite, find_call_site, walk_frames
from lacli.lanes.values import Lanes


class MaskedLength(Lanes):
    """In arithmetic, the number of true elements of `mask`. As a size, the length of `mask`."""

    __slots__ = ("mask",)

    def __init__(self, mask: Lanes) -> None:
        super().__init__(mask.sum().data, INT)
        self.mask = mask

    def __index__(self) -> int:  # type: ignore[override]
        return len(self.mask)


class MaskAxis(Protocol):
    """Distinguishes the vectors that are indexed like the mask from others of the same length."""

    def contains(self, length: int, is_check: bool, get_call_site: Callable[[], CallSite]) -> bool:
        """Return whether the mask applies to the vector that is being reduced or checked."""


@contextmanager
def mask_elements(mask: Lanes, axis: MaskAxis | None = None) -> Iterator[None]:
    """In the vectors along `axis`, hide the elements where `mask` is false.

    Reductions, `cumsum`, `rank`, checks and the random choice of an index ignore hidden elements.
    If `axis` is None, every vector as long as `mask` is along it.
    """
    outer_frames = set() if axis is None else set(walk_frames(sys._getframe(1)))

    def find_mask(length: int, is_check: bool) -> Lanes | None:
        if axis is None:
            return mask if length == mask.length else None
        is_along = axis.contains(length, is_check, partial(find_call_site, outer_frames))
        return mask if is_along else None

    backend = get_backend()
    outer_find_mask, backend.find_element_mask = backend.find_element_mask, find_mask
    yield
    backend.find_element_mask = outer_find_mask
