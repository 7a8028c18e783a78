import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplecast as sc
from samplecast.data import sources
from samplecast.data.columns import as_numbers
from samplecast.data.tables import read_table

CLEAN = "id,dose,auc\n007,1000,0.5\nNA,2.5,-0.25\nb c,3,\n"
EXPECTED = {"id": ["007", "NA", "b c"], "dose": [1000, 2.5, 3], "auc": [0.5, -0.25, np.nan]}
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
    "quoted thousands": CLEAN.replace("1000", '"1,000"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Screen 3, März\n\n" + CLEAN,
    "padded title": "Screen 3,,\n,,\n" + CLEAN,
    "comments": "# made by a script\n#a,b,c\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nNA", "\n\n,,\nNA") + ",,\n",
    "spaces": CLEAN.replace(",", " , "),
    "typeset minus": CLEAN.replace("-", "−"),
    "percent": CLEAN.replace("0.5", "50%").replace("0.25", "25%"),
    "header again": CLEAN.replace("\nNA", "\nid,dose,auc\nNA"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("ending", ["csv", "txt.gz"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_gives_the_clean_files_values(spelling, ending, tmp_path):
    content, path = SPELLINGS[spelling].encode(), tmp_path / f"table.{ending}"
    path.write_bytes(gzip.compress(content) if ending.endswith("gz") else content)
    table = read_table(path, text=["id"])
    assert [name.strip() for name in table["id"]] == EXPECTED["id"]
    for name in ("dose", "auc"):
        np.testing.assert_array_equal(as_numbers(table[name])[0], EXPECTED[name])


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.csv.zip", "table.csv.bz2"])
def test_other_containers(name, tmp_path):
    expected, path = pd.DataFrame(EXPECTED), tmp_path / name
    if name.endswith("xlsx"):
        expected.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        getattr(expected, "to_parquet" if name.endswith("parquet") else "to_csv")(path, index=False)
    pd.testing.assert_frame_equal(read_table(path, text=["id"]), expected, check_dtype=False)


@given(
    st.integers(0, 10**6),
    st.sampled_from(["\t", ";", ",", "|"]),
    st.booleans(),
    st.sampled_from([1, 3, 300]),
)
def test_numbers_survive_any_separator(tmp_path_factory, seed, separator, comma, width):
    values = np.random.default_rng(seed).normal(size=(5, width)) * 10.0 ** (seed % 7 - 3)
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    table = pd.DataFrame(values, list("abcde")).add_prefix("x")
    table.to_csv(path, sep=separator, decimal="," if comma else ".", index_label="id")
    np.testing.assert_allclose(read_table(path).iloc[:, 1:].to_numpy(float), values)


def test_rs_tables_leave_out_the_first_name(tmp_path):
    (tmp_path / "r.txt").write_text('"er" "site"\n"s 1" "pos" "a"\n"s 2" "neg" "b"\n')
    assert read_table(tmp_path / "r.txt").to_dict("list") == {
        "": ["s 1", "s 2"],
        "er": ["pos", "neg"],
        "site": ["a", "b"],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"a,b\n", "no rows"),
        ("a.csv", "a,b\nü,1\n".encode("utf-16"), "not UTF-8"),
        ("a.csv", b"a,b\n1,2\n1,2\n1,2,3\n1,2\n1,2\n", "longer than the header"),
        ("a.csv.gz", gzip.compress(CLEAN.encode() * 999)[:-20], "truncated"),
        ("a.parquet", b"a,b\n1,2\n", "Cannot read"),
        ("a.xlsx", b"a,b\n1,2\n", "as a workbook"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_named_with_its_fault(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(sc.InputError, match=f"{name}.*{message}|{message}.*{name}"):
        read_table(tmp_path / name)


def test_a_comma_that_could_be_either_mark_is_refused():
    with pytest.raises(
        sc.InputError, match="'n' of the table holds 1,234, where the comma may mark"
    ):
        as_numbers(pd.Series(["1,234", "17"], name="n"))


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MOST_VALUES", 100)
    (tmp_path / "a.csv").write_text("a,b\n" + "1,2\n" * 1000)
    with pytest.raises(sc.InputError, match="at most 100 can be read"):
        read_table(tmp_path / "a.csv")
