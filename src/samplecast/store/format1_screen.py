"""The data of a screen's study that was begun in format 1."""

from dataclasses import replace

import numpy as np

from samplecast.data.screen import Screen
from samplecast.data.sides import rows_of
from samplecast.features import ScreenFeatures
from samplecast.protocols.selection import has_features, only_pairs


def as_read_then(screen: Screen) -> Screen:
    """The screen as format 1 had it: no feature stood for a name, and no name lacked a row."""
    keep = has_features(screen.features, "cells") & has_features(screen.features, "drugs")
    screen, tables, of_rows = only_pairs(screen, keep), [], []
    data = screen.features
    for table, of_row in ((data.cells, data.cell_of_row), (data.drugs, data.drug_of_row)):
        used, renumbered = np.unique(of_row, return_inverse=True)
        read = slice(len(table.columns) - table.identities)
        columns, values = table.columns[read], table.values[:, read].copy()
        tables.append(rows_of(replace(table, columns=columns, values=values, identities=0), used))
        of_rows.append(renumbered.astype(np.int32))
    screen.features = ScreenFeatures(tables[0], tables[1], of_rows[0], of_rows[1])
    screen.notes = [*screen.notes, "As when it began, this study uses only features from tables."]
    return screen
