"""A cohort: a row of features and a label for each sample."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from samplecast.arrays import Indices
from samplecast.data import targets, variables
from samplecast.data.columns import counted, find_column, listing, require_column
from samplecast.data.labels import Labels
from samplecast.data.matrix import read_matrix
from samplecast.data.reading import Reading, reading_of
from samplecast.data.recipe import input_files, recipe_of
from samplecast.data.sources import describe
from samplecast.errors import InputError

_PATIENT_COLUMNS = (
    "patient",
    "patient_id",
    "subject",
    "subject_id",
    "donor",
    "donor_id",
    "individual",
)


class Cohort:
    """Features and labels as paths, DataFrames or arrays. The labels may be among the features.

    `target` is the column to predict, and `target_kind` ("classes" or "values") overrides what it
    looks like. `positive` names the positive class, against all others. `group` keeps a patient's
    samples together. `batch` and `covariates` are compared with the features, and `ignore` lists
    columns that are none. `log` is "auto", "yes" or "no". `samples_in` ("rows" or "columns"),
    `id_column` and `sheet` are for files in which those cannot be told.

    `y` holds class numbers, which index `classes`, or values. `notes` says what was done.
    """

    def __init__(
        self,
        features: Any,
        labels: Any = None,
        *,
        target: str | None = None,
        positive: Any = None,
        group: Any = None,
        batch: str | None = None,
        covariates: Sequence[str] = (),
        ignore: Sequence[str] = (),
        log: str = "auto",
        target_kind: str | None = None,
        samples_in: str | None = None,
        id_column: str | None = None,
        sheet: str | None = None,
    ) -> None:
        covariates, ignore = _names(covariates), _names(ignore)
        group_name = group if isinstance(group, str) else None
        inputs = {"features": features, "labels": labels}
        options = {"target": target, "positive": None if positive is None else str(positive)}
        options |= {"group": group_name, "batch": batch, "log": log, "target_kind": target_kind}
        options |= {"samples_in": samples_in, "id_column": id_column, "sheet": sheet}
        self.files = input_files(inputs)
        self.recipe = recipe_of(inputs, {**options, "covariates": covariates, "ignore": ignore})
        if group is not None and group_name is None:
            self.recipe = None

        given = None if labels is None else Labels(labels, target)
        roles = [name for name in (target, group_name, batch, *covariates, *ignore) if name]
        if isinstance(features, str | PathLike | pd.DataFrame):
            known = given.possible_ids() if given else []
            # A gene may have a label's name in another case, so only what is lacking is looked for.
            inside = [
                name for name in roles if not (given and find_column(given.frame.columns, name))
            ]
            layout = {"samples_in": samples_in, "id_column": id_column, "sheet": sheet}
            reading = read_matrix(features, known=known, labels=inside, kind="sample", **layout)
        else:
            reading = _from_array(features)
        self.notes = list(reading.notes)
        about, where = reading.table.annotations, describe(features, "the features")
        if given:
            name = self._target_name(given.frame, target, given.where, about)
            joined, notes = given.aligned(reading, features, [name, *roles])
            about = pd.concat([joined, about.drop(columns=joined.columns, errors="ignore")], axis=1)
            where = given.where
            self.notes += notes
        self.target = self._target_name(about, target, where)

        def column(name: str, option: str) -> str:
            return require_column(about.columns, [name], where, f"Check --{option}.")

        y, self.classes = targets.encode(about[self.target], positive, target_kind, where)
        if target_kind is None and len(self.classes) != 2:
            targets.refuse_survival(about, reading.table.columns, self.target, where)
        rows = np.flatnonzero(~np.isnan(y))
        self.y = y[rows]
        self._describe_target(len(y))
        about = about.iloc[rows].reset_index(drop=True)
        ids = [reading.table.ids[row] for row in rows]

        compared = {
            "batch": [column(batch, "batch")] if batch else [],
            "covariates": [column(name, "covariates") for name in covariates],
        }
        if self.target in (*compared["batch"], *compared["covariates"]):
            raise InputError(
                f"{self.target!r} is the target, so it cannot be compared with. Drop it."
            )
        self.batch, self.covariates = (
            variables.encoded(about[names], ids, len(self.classes), role == "batch")
            if names
            else None
            for role, names in compared.items()
        )
        taken = {self.target, *compared["batch"], *compared["covariates"]}
        taken |= {column(name, "ignore") for name in ignore}
        if group_name:
            taken.add(name := column(group_name, "group"))
            group = about[name]
        elif group is not None:
            group = _per_sample(group, len(y)).iloc[rows]
        self.groups = self._groups(group, about, ids)
        if given and not set(reading.table.columns) <= set(given.frame.columns):
            taken |= set(given.frame.columns)
        leaks = variables.copies_of_label(reading, rows, self.target, self.y)
        leaks += targets.follow_up_times(self.target, reading.table.columns)
        if leaks := [name for name in leaks if name not in taken]:
            self.notes.append(
                f"These give {self.target!r} away, and are no features: {listing(leaks)}."
            )
            taken |= set(leaks)
        self.features = variables.features_of(
            reading, rows, taken, len(self.classes), log, self.notes
        )

    def __repr__(self) -> str:
        kind = f"{len(self.classes)} classes" if self.classes else "a number"
        shape = f"{len(self.y):,} samples, {self.features.width:,} features"
        return f"<Cohort: {shape}; {self.target} is {kind}>"

    @staticmethod
    def _target_name(
        about: pd.DataFrame, target: str | None, where: str, other: pd.DataFrame | None = None
    ) -> str:
        names = [*about.columns, *([] if other is None else other.columns)]
        if target is not None and (found := find_column(names, target)):
            return found
        candidates = variables.label_columns(about)
        # A CLS file has one column, and no name for it.
        if len(candidates) == 1 and (target is None or list(about.columns) == ["class"]):
            return candidates[0]
        problem = f"{where} has no column {target!r}" if target else "Name the label with --target"
        raise InputError(
            f"{problem}. It could be {listing(candidates, 30) or 'a column of numbers'}."
        )

    def _describe_target(self, samples: int) -> None:
        if samples > len(self.y):
            self.notes.append(
                f"Left out {counted(samples - len(self.y), 'sample')} with no {self.target!r}."
            )
        if self.classes:
            counts = np.bincount(self.y.astype(int), minlength=len(self.classes))
            sizes = listing((f"{n} ({c:,})" for n, c in zip(self.classes, counts, strict=True)), 12)
            positive = f" The positive one is {self.classes[1]}." * (len(self.classes) == 2)
            self.notes.append(f"The classes of {self.target!r} are {sizes}.{positive}")

    def _groups(
        self, group: pd.Series | None, about: pd.DataFrame, ids: list[str]
    ) -> Indices | None:
        """Unasked too: one patient on both sides of a split would be a leak."""
        asked = group is not None
        if group is None:
            patient = find_column(about.columns, *_PATIENT_COLUMNS)
            group = about[patient] if patient else _patients_in(ids)
        # A sample whose group is unknown is a group of its own.
        names = zip(targets.labels_of(group), ids, strict=True)
        keys = [
            f"group {name}" if isinstance(name, str) else f"sample {own}" for name, own in names
        ]
        codes, distinct = pd.factorize(np.array(keys, object))
        if not asked and len(distinct) == len(ids):
            return None
        self.notes.append(
            f"Samples with the same {group.name or 'group'} stay on one side of every split, and "
            f"sizes count those {len(distinct):,} groups."
        )
        return np.asarray(codes)


def _patients_in(ids: list[str]) -> pd.Series:
    """A TCGA barcode starts with its patient's."""
    if all(name.startswith(("TCGA-", "TCGA.")) for name in ids):
        return pd.Series([name[:12] for name in ids], name="TCGA patient")
    return pd.Series(ids, name="sample id")


def _names(names: str | Sequence[str]) -> list[str]:
    names = names.split(",") if isinstance(names, str) else names
    return [str(name).strip() for name in names if str(name).strip()]


def _per_sample(values: Any, samples: int) -> pd.Series:
    if len(values) != samples:
        raise InputError(f"`group` has {len(values):,} values, for {samples:,} samples.")
    return pd.Series(np.asarray(values))


def _from_array(features: Any) -> Reading:
    array = np.asarray(features.toarray() if hasattr(features, "toarray") else features)
    if array.ndim != 2:
        raise InputError(f"The features have shape {array.shape}. Give a row for each sample.")
    names = [f"x{index}" for index in range(array.shape[1])]
    if array.dtype.kind not in "fiub":
        return read_matrix(pd.DataFrame(array, columns=names), samples_in="rows")
    return reading_of(None, names, array)
