"""Runs the core's passes on Dask: each partition is summarised where it lies, and merged in a tree."""

from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core
from ._arrays import check_column_shape, check_lengths, column

# Wide enough to keep the tree shallow, narrow enough that one merge holds little.
_FAN_IN = 8


def _as_array(values: Any, role: str) -> Any:
    """A Dask array of one dimension with known chunks."""
    if hasattr(values, "to_dask_array"):
        if getattr(getattr(values, "dtype", None), "tz", None) is not None:
            values = values.dt.tz_convert(None)
        values = values.to_dask_array(lengths=True)
    elif not isinstance(values, da.Array):
        values = da.from_array(np.asarray(values))
    elif np.isnan(values.shape).any():
        values = values.copy().compute_chunk_sizes()
    check_column_shape(values.shape, role)
    return values[:, 0] if values.ndim == 2 else values


def _summarize(job: bytes, first_row: int, roles: tuple[str, ...], *blocks: Any) -> bytes:
    x, y, weight = (
        None if block is None else column(block, role)[0] for role, block in zip(roles, blocks, strict=True)
    )
    return _core.run_job(job, (x, y, weight, None, None), first_row)


class Cluster:
    """Columns x, y and a weight, by role, cut into the same partitions. An absent one is None."""

    def __init__(self, columns: dict[str, Any]) -> None:
        arrays = {role: _as_array(values, role) for role, values in columns.items() if values is not None}
        check_lengths({role: len(array) for role, array in arrays.items()})
        self.dates: bool = "x" in arrays and column(np.empty(0, arrays["x"].dtype), "x")[1]
        chunks = max((array.chunks for array in arrays.values()), key=lambda chunks: len(chunks[0]))
        # Optimised apart, the columns would each compute what they share.
        blocks = {
            role: array.rechunk(chunks).to_delayed(optimize_graph=False) for role, array in arrays.items()
        }
        starts = np.cumsum((0, *chunks[0][:-1])).tolist()
        self._roles = tuple(columns)
        self._partitions = [
            (start, [blocks[role][index] if role in blocks else None for role in columns])
            for index, start in enumerate(starts)
        ]

    def __call__(self, job: bytes) -> bytes:
        """The merged result of `job` over all partitions."""
        shared, summarize, merge = dask.delayed(job), dask.delayed(_summarize), dask.delayed(_core.merge)
        parts = [summarize(shared, start, self._roles, *blocks) for start, blocks in self._partitions]
        while len(parts) > 1:
            parts = [merge(parts[start : start + _FAN_IN]) for start in range(0, len(parts), _FAN_IN)]
        return bytes(parts[0].compute())
