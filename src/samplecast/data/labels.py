"""A cohort's labels, from wherever they are, lined up with its samples."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from samplecast.data import formats
from samplecast.data.columns import counted, is_id_name, listing
from samplecast.data.names import match, matches
from samplecast.data.reading import Reading, texts
from samplecast.data.sources import describe, existing
from samplecast.data.tables import Table
from samplecast.errors import InputError

_FIRST_COLUMNS = 5


class Labels:
    """`frame` holds every column. Where no column names the samples, rows go by position."""

    def __init__(self, source: Any, name: str | None) -> None:
        self.where = describe(source, "the labels")
        self._is_file = isinstance(source, str | PathLike)
        self._index = getattr(source, "index", None) if hasattr(source, "iloc") else None
        form = formats.special_format(existing(source)) if self._is_file else None
        if form == "cls":
            self.frame, self._keys = formats.read_cls(existing(source)), list[str]()
            return
        if form == "geo":
            source = formats.read_geo_labels(existing(source))[0]
        elif isinstance(source, pd.Series):
            source = source.to_frame(name or source.name or "y")
        elif not self._is_file and not isinstance(source, pd.DataFrame):
            source = pd.DataFrame({name or "y": _vector(source)})
        table = Table(source)
        self.frame = table.read(text=table.names)
        named = [name for name in table.names if is_id_name(name)]
        others = table.names[:_FIRST_COLUMNS] if len(table.names) > 1 else []
        self._keys = list(dict.fromkeys(named + others))
        self._names_samples = bool(named)

    def possible_ids(self) -> list[str]:
        return [name for key in self._keys for name in texts(self.frame[key]) if name]

    def aligned(
        self, reading: Reading, features: Any, roles: list[str]
    ) -> tuple[pd.DataFrame, list[str]]:
        """A row for each sample, blank where it has no labels, and notes on the join."""
        samples = reading.table.ids
        keys = [key for key in self._keys if key != roles[0]] if reading.has_ids else []
        found = {key: matches(samples, texts(self.frame[key]), "sample") for key in keys}
        if not any(found.values()):
            return self._by_position(reading, features, keys), []
        key = max(found, key=found.__getitem__)
        ids = pd.Series(texts(self.frame[key]))
        rows = self.frame[[n for n in dict.fromkeys(roles) if n in self.frame]].astype(str)
        distinct = rows.assign(**{"\0": ids})[ids != ""].drop_duplicates()["\0"]
        if len(conflicts := distinct[distinct.duplicated() & distinct.isin(samples)]):
            raise InputError(
                f"{self.where} gives different labels for {listing(conflicts.unique())}, in column "
                f"{key!r}. Keep one row for each sample."
            )
        codes, names = pd.factorize(np.array(samples, object))
        places = match(names.tolist(), ids.tolist(), "sample")[codes]
        notes = [f"{(places >= 0).sum():,} of {len(samples):,} samples were found in {self.where}."]
        if (places < 0).any():
            notes[0] += f" Left out: {listing(np.array(samples)[places < 0])}."
        if extra := ids[ids != ""].nunique() - len(set(places[places >= 0])):
            notes.append(f"Left out {counted(extra, 'sample')} there with no features.")
        if 2 * (places >= 0).sum() < min(len(samples), len(ids)):
            raise InputError(
                f"Most samples do not match. {' '.join(notes)} Use the same ids in both."
            )
        return self.frame.reindex(places).drop(columns=key).assign(**{key: samples}).reset_index(
            drop=True
        ), notes

    def _by_position(self, reading: Reading, features: Any, keys: list[str]) -> pd.DataFrame:
        samples = reading.table.ids
        if keys and self._names_samples:
            raise InputError(
                f"No sample of the features ({listing(samples, 3)}) is named in {self.where} "
                f"({listing(texts(self.frame[keys[0]]), 3)}). Use the same ids in both."
            )
        own = getattr(features, "index", None)
        if isinstance(own, pd.Index) and self._index is not None and self._index.is_unique:
            # Two pandas objects are joined by their row numbers, as pandas would join them.
            order = self._index.get_indexer(own)
            numbered = self._index.equals(pd.RangeIndex(len(own)))
            if numbered and order.min() >= 0 and not own.equals(self._index):
                raise InputError(
                    "The features' index is in another order than the labels'. Pass y.loc[X.index] "
                    "to join them by index, or y.to_numpy() to join them by position."
                )
            if order.min() >= 0 and (
                len(own) == len(self._index) or not own.equals(pd.RangeIndex(len(own)))
            ):
                return self.frame.iloc[order].reset_index(drop=True)
        if len(self.frame) != len(samples):
            raise InputError(
                f"{len(samples):,} samples have {len(self.frame):,} labels in {self.where}, "
                "and no ids to join them by. Give both a column 'sample'."
            )
        return self.frame


def _vector(labels: Any) -> np.ndarray:
    array = np.asarray(labels)
    if array.dtype.names:
        raise InputError("Censored survival times are out of scope. Derive a class from them.")
    if array.squeeze().ndim != 1:
        raise InputError(f"The labels have shape {array.shape}. Give one label for each sample.")
    return array.squeeze()
