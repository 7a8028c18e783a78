from itertools import product

import numpy as np
import pytest
import simulated
from hypothesis import given
from hypothesis import strategies as st

from samplecast.protocols.grid import GridProtocol
from samplecast.protocols.screen import ScreenProtocol
from samplecast.protocols.shares import SUB_SCREENS, WHOLE, Shares

SCREEN = simulated.screen(cells=48, drugs=40)
DATA = SCREEN.features
SIDES = {"cells": DATA.cell_of_row, "drugs": DATA.drug_of_row}
HELD = {"pairs": [], "cells": ["cells"], "drugs": ["drugs"], "both": ["cells", "drugs"]}
SIZES = range(1, WHOLE + 1)
splits = given(st.sampled_from(list(HELD)), st.integers(0, 99), st.integers(0, 99))


def split_of(hold_out, seed, repeat):
    base = ScreenProtocol(SCREEN, seed, hold_out)
    return base.split(repeat), GridProtocol(base).split(repeat)


@splits
def test_sub_screens_keep_the_hold_out(hold_out, seed, repeat):
    base, split = split_of(hold_out, seed, repeat)
    for size in SIZES:
        train, test = split.subset(size)
        validation = split.validation_at(size)
        assert set(train) <= set(base.order) and set(test) <= set(base.test)
        assert set(validation) <= set(base.validation)
        for side in HELD[hold_out]:
            assert not set(SIDES[side][np.r_[train, validation]]) & set(SIDES[side][test])
    train, test = split.subset(WHOLE)
    assert sorted(train) == sorted(base.order) and list(test) == list(base.test)


@splits
def test_sub_screens_are_nested(hold_out, seed, repeat):
    _, split = split_of(hold_out, seed, repeat)
    rows = {shares: set(split.subset(size)[0]) for size, shares in enumerate(SUB_SCREENS, 1)}
    for small, large in product(SUB_SCREENS, repeat=2):
        if np.less_equal(small, large).all():
            assert rows[small] <= rows[large]


@splits
def test_recorded_shares_are_the_real_ones(hold_out, seed, repeat):
    base, split = split_of(hold_out, seed, repeat)
    for size, shares in enumerate(SUB_SCREENS, 1):
        train, _ = split.subset(size)
        if shares.pairs == 1:
            real = [len(set(of[train])) / len(set(of[base.order])) for of in SIDES.values()]
            assert list(split.shares(size)[:2]) == pytest.approx(real)
        elif shares[:2] == (1, 1):
            assert len(train) == pytest.approx(shares.pairs * len(base.order), abs=0.5)


@splits
def test_what_a_sub_screen_leaves_out_is_not_tested(hold_out, seed, repeat):
    _, split = split_of(hold_out, seed, repeat)
    for side in SIDES.keys() - HELD[hold_out]:
        size = SUB_SCREENS.index(Shares(1, 1, 1)._replace(**{side: 1 / 4})) + 1
        train, test = split.subset(size)
        scored = np.r_[test, split.validation_at(size)]
        assert set(SIDES[side][scored]) <= set(SIDES[side][train])


def test_repeats_draw_other_sub_screens():
    drawn = {frozenset(DATA.drug_of_row[split_of("cells", 0, r)[1].subset(2)[0]]) for r in range(5)}
    assert len(drawn) == 5
