"""Turns users' columns and keywords into what the Rust core takes."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import DataError, UsageError

Floats = NDArray[np.float64]

_DOUBLE = np.dtype(np.float64)
_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")
_MICROSECONDS_A_DAY = 86_400e6


def _is_missing(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def _in_utc(value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return value


def _from_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Numbers, dates or durations, from Python objects or from text."""
    items = [None if _is_missing(item) else _in_utc(item) for item in array.ravel().tolist()]
    first = next((item for item in items if item is not None), None)
    if isinstance(first, datetime.timedelta | np.timedelta64):
        return np.array(items, dtype="timedelta64[us]").reshape(array.shape)
    if isinstance(first, datetime.date | np.datetime64) or (isinstance(first, str) and first[4:5] == "-"):
        return np.array(items, dtype="datetime64[us]").reshape(array.shape)
    return np.array(items, dtype=np.float64).reshape(array.shape)


def numbers(values: Any, name: str) -> tuple[Floats, bool]:
    """Doubles of any shape, and whether they were dates. Dates become days since 1970, and durations days."""
    if type(values) is np.ndarray and values.dtype == _DOUBLE:
        return values, False
    try:
        if getattr(getattr(values, "dtype", None), "tz", None) is not None:
            values = values.to_numpy(dtype="datetime64[ns]")
        array = np.asarray(values)
        if array.dtype.kind in "OUT":
            array = _from_objects(array)
        kind = array.dtype.kind
        if kind not in "biufMm":
            raise TypeError(f"it holds {array.dtype}")
        if kind in "Mm":
            if np.datetime_data(array.dtype)[0] in "YM":
                array = array.astype(f"{kind}8[D]")
            array = (array - _EPOCH if kind == "M" else array) / _DAY
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{name} must hold real numbers or dates: {error}") from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    return np.asarray(array, dtype=np.float64), kind == "M"


def check_column_shape(shape: tuple[Any, ...], name: str) -> None:
    """Refuse anything but one column."""
    if not shape or shape[1:] not in ((), (1,)):
        raise DataError(f"{name} must be one column of values, but its shape is {shape}")


def check_lengths(lengths: dict[str, int]) -> None:
    """Refuse columns, by name, that differ in length."""
    if len(lengths) > 1 and len(set(lengths.values())) > 1:
        raise DataError(
            "the lengths differ: " + ", ".join(f"{name} has {rows}" for name, rows in lengths.items())
        )


def flat(array: Floats) -> Floats:
    """One contiguous, aligned dimension; `array` itself if it is one already."""
    array = array.ravel()
    return array if array.flags.aligned else array.copy()


def column(values: Any, name: str) -> tuple[Floats, bool]:
    """Like `numbers`, for one column. Only x may hold dates."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype == _DOUBLE and values.flags.carray:
        return values, False
    array, dates = numbers(values, name)
    check_column_shape(array.shape, name)
    if dates and name != "x":
        raise DataError(f"only x may hold dates, but {name} does")
    return flat(array), dates


def as_dates(days: Floats) -> NDArray[np.datetime64]:
    """The inverse of `numbers` for dates, to the microsecond."""
    return np.asarray(np.round(days * _MICROSECONDS_A_DAY)).astype("datetime64[us]")


def group_codes(by: Any) -> tuple[list[str], Floats]:
    """The groups' names in order of appearance, and each row's position among them; NaN if it has none."""
    labels = np.asarray(by, dtype=object if isinstance(by, list | tuple) else None)
    check_column_shape(labels.shape, "by")
    labels = labels.ravel()
    if labels.dtype.kind == "O":
        items = labels.tolist()
        distinct = list(dict.fromkeys(items))
        positions = np.fromiter(map({item: at for at, item in enumerate(distinct)}.get, items), np.intp)
    else:
        _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        distinct, positions = list(labels[firsts[order]]), np.argsort(order)[inverse]
    names: dict[str, int] = {}
    codes = [
        np.nan if _is_missing(item) else names.setdefault(group_name(item), len(names)) for item in distinct
    ]
    return list(names), np.array(codes, dtype=np.float64)[positions]


def group_name(label: object) -> str:
    """The name of a label's group: 1 and 1.0 are one group."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def plain(name: str, value: Any) -> Any:
    """An option's value as a word, a truth value, a number or a list, for the core to read."""
    if isinstance(value, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
        return float(numbers([value], name)[0][0])
    if isinstance(value, tuple | range):
        return list(value)
    if isinstance(value, int) and abs(value) < 1e308:
        return float(value)
    if hasattr(value, "__array__") and not isinstance(value, float):
        array = np.asarray(value)
        return (array.astype(float) if array.dtype.kind == "f" else array).tolist()
    raise UsageError(f"{name}: must be a finite number, a word or a list, not {value!r}")
