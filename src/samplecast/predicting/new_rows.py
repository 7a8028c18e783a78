"""Reading new rows with the columns, and the transform, of a table that was trained on."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from samplecast.arrays import Floats, Indices, Matrix
from samplecast.data.variables import FeatureTransform
from samplecast.errors import InputError
from samplecast.reading.cells import Reading, reading_of
from samplecast.reading.columns import as_names, as_numbers, counted, folded, holds_numbers, listing
from samplecast.reading.frames import as_pandas
from samplecast.reading.ids import labels_of
from samplecast.reading.matrix import read_matrix
from samplecast.reading.sources import describe


@dataclass(frozen=True, eq=False)
class NewRows:
    """New rows as models get them: the `numbers`, then the `indicators` of the text columns."""

    where: str
    ids: list[str]
    has_ids: bool
    numbers: Matrix
    indicators: Matrix
    texts: pd.DataFrame


def read_new_rows(
    source: Any,
    transform: FeatureTransform,
    kind: str,
    id_column: str | None = None,
    as_text: Sequence[str] = (),
) -> NewRows:
    """Read a table with a study's `transform`, so that each row's values depend on it alone.

    The columns `as_text` are kept as text, if the table has them.
    """
    source = as_pandas(source)
    where = describe(source, f"the table of new {kind}s")
    if isinstance(source, str | PathLike | pd.DataFrame):
        reading = _read_table(source, transform, kind, id_column, as_text)
    else:
        reading = _read_array(source, transform)
    table, needed = reading.table, [*transform.columns, *transform.levels]
    if missing := _missing(reading, needed):
        raise InputError(
            f"{where} lacks {len(missing):,} of the study's {counted(len(needed), 'feature')}: "
            f"{listing(missing)}. It has {listing([*table.columns, *table.annotations], 4)}. "
            "Give it those columns under the same names, or run the study again without them."
        )
    numbers = _numbers(reading, transform, where)
    blocks, texts = [np.empty((len(numbers), 0), np.float32)], table.annotations.astype(object)
    for name, levels in transform.levels.items():
        codes = _level_codes(texts[name], levels, where)
        blocks.append(np.asarray(codes[:, None] == np.arange(len(levels)), np.float32))
        texts[name] = np.array([*levels, np.nan], object)[codes]
    indicators = np.hstack(blocks)
    if needed and (is_empty := np.isnan(numbers).all(axis=1) & ~indicators.any(axis=1)).any():
        raise InputError(
            f"{where} has no feature's value for {listing(np.array(table.ids)[is_empty])}. "
            "Fill in those rows, or remove them."
        )
    return NewRows(where, table.ids, reading.has_ids, numbers, indicators, texts)


def _read_table(
    source: Any,
    transform: FeatureTransform,
    kind: str,
    id_column: str | None,
    as_text: Sequence[str],
) -> Reading:
    """The table lies whichever way has the study's features, however few its samples are."""
    # As text, a column with an offset keeps all its digits.
    options: dict[str, Any] = {
        "kind": kind,
        "labels": [*as_text, *transform.levels, *transform.offsets],
    }
    needed = [*transform.columns, *transform.levels]
    reading = read_matrix(source, samples_in="rows", id_column=id_column, **options)
    reading = _respelled(reading, needed)
    if missing := _missing(reading, needed):
        with suppress(InputError):
            turned = _respelled(read_matrix(source, samples_in="columns", **options), needed)
            return turned if len(_missing(turned, needed)) < len(missing) else reading
    return reading


def _read_array(source: Any, transform: FeatureTransform) -> Reading:
    try:
        array = np.array(source.toarray() if hasattr(source, "toarray") else source, np.float64)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != 2 or array.shape[1] != transform.width or not len(array):
        raise InputError(
            f"Give the new rows as a path, a frame, or an array of {transform.width:,} columns."
        )
    names = [f"x{place}" for place in range(transform.width)]
    array -= [transform.offsets.get(name, 0) for name in names]
    return reading_of(None, names, array.astype(np.float32), offsets=transform.offsets)


def _missing(reading: Reading, needed: list[str]) -> list[str]:
    present = {*reading.table.columns, *reading.table.annotations}
    return [name for name in needed if name not in present]


def _respelled(reading: Reading, needed: list[str]) -> Reading:
    """With the study's name for each column that differs from one in letter case alone."""
    table = reading.table
    spare = {*table.columns, *table.annotations}.difference(needed)
    own, studys = _by_folded(spare), _by_folded(_missing(reading, needed))
    names = {own[key]: studys[key] for key in own.keys() & studys.keys()}
    table = replace(
        table,
        columns=[names.get(name, name) for name in table.columns],
        annotations=table.annotations.rename(columns=names),
        offsets={names.get(name, name): offset for name, offset in table.offsets.items()},
    )
    return replace(reading, table=table)


def _by_folded(names: Collection[str]) -> dict[str, str]:
    """Two names that differ only in case are left out, since either could be meant."""
    counts = Counter(map(folded, names))
    return {folded(name): name for name in names if counts[folded(name)] == 1}


def _numbers(reading: Reading, transform: FeatureTransform, where: str) -> Matrix:
    table = reading.table
    places = pd.Index(table.columns).get_indexer(pd.Index(transform.columns))
    values = np.empty((len(table.ids), len(places)), np.float32)
    values[:, places >= 0] = table.values[:, places[places >= 0]]
    for place, name in enumerate(transform.columns):
        offset = transform.offsets.get(name, 0.0)
        if places[place] < 0:
            values[:, place] = _from_text(table.annotations[name], where) - offset
        elif shift := table.offsets.get(name, 0.0) - offset:
            values[:, place] = values[:, place].astype(np.float64) + shift
    if transform.log_scale:
        values = transform.log_scale.apply(values)
    for place, divisor in transform.divisors.items():
        values[:, place] /= divisor
    return values


def _from_text(column: pd.Series, where: str) -> Floats:
    numbers, unreadable = as_numbers(column.astype(object), where)
    if not holds_numbers(numbers, unreadable):
        raise InputError(
            f"Column {column.name!r} of {where} holds {listing(column.dropna().unique(), 3)}, "
            "where the study had numbers. Write it as in the study's table."
        )
    return numbers


def _level_codes(column: pd.Series, levels: list[str], where: str) -> Indices:
    """Each cell's place among the levels, or -1 where it is missing."""
    places = {folded(level): place for place, level in enumerate(levels)}
    places |= {level: place for place, level in enumerate(levels)}
    names = as_names(column).cat
    found = np.array([places.get(n, places.get(folded(n), -1)) for n in names.categories], int)
    # Words for a gap, such as 'unknown', are no levels.
    if unseen := list(labels_of(pd.Series(names.categories[found < 0])).dropna()):
        raise InputError(
            f"Column {column.name!r} of {where} holds {listing(unseen)}, which no sample of the "
            f"study has. Write one of {listing(levels, 20)}, or leave the cell empty."
        )
    return np.asarray(np.append(found, -1)[names.codes.to_numpy()])
