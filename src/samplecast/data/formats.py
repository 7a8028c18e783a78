"""Expression files that carry their own layout: GEO series matrix, GCT, CLS and h5ad."""

import csv
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from samplecast.data.parquet import PARQUET
from samplecast.data.reading import Reading, reading_of, split_numbers, texts
from samplecast.data.sources import as_text, check_size, opened, readable
from samplecast.data.tables import Table
from samplecast.data.workbooks import WORKBOOKS
from samplecast.errors import InputError, require

_GEO_FIELDS = {
    "!Sample_geo_accession": "geo_accession",
    "!Sample_title": "title",
    "!Sample_source_name_ch1": "source_name",
}


def special_format(path: Path) -> str | None:
    if path.suffix.lower() in (".h5ad", *PARQUET, *WORKBOOKS):
        return "h5ad" if path.suffix.lower() == ".h5ad" else None
    if ".cls" in [suffix.lower() for suffix in path.suffixes[-2:]]:
        return "cls"
    first = next(filter(str.strip, _head(path, 5)), "")
    if first.lstrip('"').startswith(("!Series_", "!Sample_")):
        return "geo"
    return "gct" if first.rstrip("\t, ") in ("#1.2", "#1.3") else None


def read_geo_labels(path: Path) -> tuple[pd.DataFrame, int, int]:
    """The samples' characteristics, the lines before the table, and the table's rows."""
    fields: dict[str, dict[int, str]] = {}
    start = None
    with opened(path) as file, as_text(file) as lines:
        for number, line in enumerate(lines, 1):
            key = line[:40].partition("\t")[0].strip('\ufeff"\r\n ')
            if key == "!series_matrix_table_begin":
                start = number
            elif key == "!series_matrix_table_end" and start:
                labels = pd.DataFrame({k: pd.Series(v, dtype=object) for k, v in fields.items()})
                return labels.sort_index(), start, number - start - 2
            elif key in _GEO_FIELDS or key.startswith("!Sample_characteristics"):
                # Not by the csv module: GEO does not escape quotes inside a value.
                for sample, cell in enumerate(line.rstrip("\r\n").split("\t")[1:]):
                    _record(fields, key, sample, cell.strip().strip('"').strip())
    raise InputError(f"{path} is truncated: its table does not end. Download it again.")


def _record(fields: dict[str, dict[int, str]], key: str, sample: int, cell: str) -> None:
    """One line can hold different characteristics for different samples."""
    name, value = _GEO_FIELDS.get(key), cell
    if name is None:
        name, colon, value = (part.strip() for part in cell.partition(":"))
        name, value = (name, value) if colon else ("characteristics", name)
        name += " (ch2)" if key.endswith("ch2") else ""
        name = next((known for known in fields if known.casefold() == name.casefold()), name)
    if value:
        fields.setdefault(name, {}).setdefault(sample, value)


def read_geo(path: Path) -> Reading:
    labels, start, rows = read_geo_labels(path)
    if rows < 1:
        raise InputError(
            f"{path} has no expression values, as is usual for RNA-seq. Give the series' "
            "supplementary table as the features, and this file as --labels."
        )
    table = Table(path, skip=start)
    frame = table.read(text=table.names[:1], compact=True)
    frame = frame[~frame.iloc[:, 0].astype(str).str.startswith("!")]
    _, values, notes = split_numbers(frame, set(table.names[:1]), str(path), all_numbers=True)
    samples = table.written[1:]
    if "geo_accession" in labels:
        labels = labels.set_index("geo_accession").reindex(samples)
    labels = labels.reset_index(drop=True).reindex(range(len(samples)))
    return reading_of(samples, texts(frame.iloc[:, 0]), values.T, labels, notes=notes)


def read_gct(path: Path) -> Reading:
    head = _head(path, 2000)
    try:
        sizes = [int(number) for number in head[1].replace(",", " ").split()]
        rows, samples, about_rows, about_samples = sizes if len(sizes) == 4 else (*sizes, 1, 0)
    except (ValueError, IndexError):
        raise InputError(f"Line 2 of {path} must give the matrix's size, as GCT has it.") from None
    check_size(rows * samples, path)
    table = Table(path, skip=2)
    about = table.names[: about_rows + 1]
    frame = table.read(text=about, compact=not about_samples)
    label_rows = list(csv.reader(head[3 : 3 + about_samples], delimiter="\t"))
    labels = pd.DataFrame({row[0]: pd.Series(row[len(about) :]) for row in label_rows})
    frame = frame.iloc[about_samples:]
    places, values, notes = split_numbers(frame, set(about), str(path), all_numbers=True)
    ids = [table.written[place] for place in places if table.written[place]]
    if (len(frame), len(ids)) != (rows, samples):
        notes.append(
            f"Warning: {path} promises {rows:,} features of {samples:,} samples, and holds "
            f"{len(frame):,} of {len(ids):,}. It may be truncated."
        )
    columns = texts(frame.iloc[:, 0])
    return reading_of(ids, columns, values.T[: len(ids)], labels, frame[about[1:]], notes)


def read_cls(path: Path) -> pd.DataFrame:
    """A column of labels, in the order of the matrix's samples."""
    lines = [line.split() for line in _head(path, 1000) if line.strip()]
    if len(lines) >= 3 and lines[0][0].lower() in ("#numeric", "#continuous"):
        pairs = zip(lines[1::2], lines[2::2], strict=False)
        return pd.DataFrame({" ".join(name).lstrip("# "): pd.Series(v) for name, v in pairs})
    labels = [label for line in lines[2:] for label in line]
    if len(lines) < 3 or lines[0][0] != str(len(labels)):
        raise InputError(
            f"{path} is no CLS file of as many labels as its first line says. Mend it."
        )
    classes = " ".join(lines[1]).lstrip("# ").split()
    if not set(labels) <= set(classes):
        by_number = {str(number): name for number, name in enumerate(classes)}
        by_order = dict(zip(dict.fromkeys(labels), classes, strict=False))
        names = by_number if set(labels) <= set(by_number) else by_order
        labels = [names.get(label, label) for label in labels]
    return pd.DataFrame({"class": labels})


def read_h5ad(path: Path) -> Reading:
    with readable(path):
        data = require("anndata", "h5ad").read_h5ad(path)
    if data.X is None:
        raise InputError(f"{path} has no expression values in X. Copy a layer there.")
    check_size(data.n_obs * data.n_vars, path)
    values = data.X.astype(np.float32)
    values = values.toarray() if hasattr(values, "toarray") else values
    ids, columns = (list(map(str, names)) for names in (data.obs_names, data.var_names))
    return reading_of(ids, columns, values, data.obs, data.var)


def _head(path: Path, count: int) -> list[str]:
    with opened(path) as file, as_text(file) as lines:
        return [line.lstrip("\ufeff").rstrip("\r\n") for line in islice(lines, count)]
