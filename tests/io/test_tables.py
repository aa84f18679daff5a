"""Tables as people save them give the clean table's numbers, or a message that names the cause."""

import gzip
import io
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

from bayesaction import InputError, decide
from bayesaction.io import read

CLEAN = "mu,sales\n0.5,1200.5\n-0.25,980.75\n0.125,1500.0\n"
NUMBERS = {"mu": [0.5, -0.25, 0.125], "sales": [1200.5, 980.75, 1500]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "title": "Posterior draws, March\n\n" + CLEAN,
    "title over decimal commas": "Ziehungen;\n;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "comments": "# seed 1, 2, 3\n" + CLEAN + "# done, at last, really\n",
    "savetxt": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , \n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": "".join(f'"{line}"\n' for line in CLEAN.split()).replace(",", '", "'),
    "last column empty": CLEAN.replace("\n", ",\n"),
    "first column empty": "".join(f",{line}\n" for line in CLEAN.split()),
    "index": "".join(f"{index},{line}\n" for index, line in zip(["", 0, 1, 2], CLEAN.split(), strict=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms(saved, by_element, form):
    assert by_element(read(saved(FORMS[form]))) == NUMBERS


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("mu\n0,5\n1,25\n", {"mu": [0.5, 1.25]}),
        ("a,b\n0,5\n1,25\n", {"a": [0, 1], "b": [5, 25]}),
        ("k;x\na;0,5\nb;1,5\n", {"k": ["a", "b"], "x": [0.5, 1.5]}),
        ("k,x\na;b,0.5\nc;d,1.5\n", {"k": ["a;b", "c;d"], "x": [0.5, 1.5]}),
        ("3\n2.5\n4\n", {"theta": [3, 2.5, 4]}),
        ("1.5,2\n2.5,3\n", {"column_1": [1.5, 2.5], "column_2": [2, 3]}),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", {"0": [1.5, 3.5], "1": [2.5, 4.5]}),
        ("2024,2025\n1.5,2.5\n", {"2024": [1.5], "2025": [2.5]}),
        ("state\nNew York\nOhio\nNA\n", {"state": ["New York", "Ohio", None]}),
        ("won\nTRUE\nFALSE\n", {"won": [1, 0]}),
    ],
)
def test_unusual_headers_and_columns(saved, by_element, text, numbers):
    assert by_element(read(saved(text))) == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("mu,tau\n", "no rows"),
        ("a;b\n1.500;2\n", "'1.500' may have a decimal mark"),
        ('a,b\n"1,500",2\n', "'1,500' may have a decimal mark"),
        ("mu,tau\nkg,m\n1.5,2\n", "line 1 .* and line 2 .* both hold text"),
        ("2020\n1.5\n0.25\n2.0\n0.5\n", "may be names or values"),
        ("3,1\n4,1\n", "may be names or values"),
        ("mu,tau\n1.5,2\n3.5,4\n5", "truncated"),
        ("mu,tau\n1.5,2\n3.5\n5.5,6\n", "line 3 .* has 1 values"),
        ("mu,tau\n1.5,2\n3,5,4\n5.5,6\n", "line 3 .* has 3 values"),
        ("mu,tau\n" + "1.5,2\n" * 100 + "3,5,4\n", "line 102 .* has 3 values"),
        ("mu,tau\n1.5,2\n\n#DIV/0!,4\n5.5,6\n", "line 4 has '#DIV/0!' in column 'mu'"),
        (",mu\n0,1.5\n1,2.5\nTotal,4\n", "line 4 has 'Total'"),
        ("mu,mu\n1.5,2\n", "more than one column 'mu'"),
        ("name,mean,sd,r_hat\nmu,1.5,2,1.0\n", "summary"),
        ("mu,weight\n1.5,70\n2.5,80\n", "may weight the draws or be a variable"),
        (",a,b,c\nmu,1.5,2,3\n", "one variable a row"),
        ("größe\n1.5\n".encode("cp1252"), "UTF-8"),
        ('{"mu": [1, 2]}', "JSON"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        decide(read(saved(text)), "squared")


def test_decimal_mark_can_be_stated(saved, by_element):
    path = saved("a;b\n1.500;2\n")
    assert by_element(read(path, decimal=","))["a"] == [1500]
    assert by_element(read(path, decimal="."))["a"] == [1.5]


def test_a_spoilt_column_does_not_stop_the_others(saved, by_element):
    assert by_element(read(saved("mu,tau\n1.5,2\nabout 3,4\n5.5,6\n")), "tau") == {"tau": [2, 4, 6]}


def test_missing_values_keep_their_rows(saved, by_element):
    found = by_element(read(saved("mu,tau\n#N/A,1\n,2\n1.5,3\n")))
    assert found["tau"] == [1, 2, 3]
    assert np.array_equal(found["mu"], [np.nan, np.nan, 1.5], equal_nan=True)


def test_chain_and_draw_columns_order_the_rows(saved):
    mu = read(saved("Chain,Draw,mu\n2,1,3.5\n1,2,2.5\n1,1,1.5\n")).find("mu")
    assert (np.ravel(mu.values).tolist(), mu.chain_lengths) == ([1.5, 2.5, 3.5], (2, 1))


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [(".log_weight", np.log([1, 3]), {}), ("Weight", [0.25, 0.75], {}), ("w", [10, 30], {"weights": "w"})],
)
def test_weights(saved, column, values, options):
    samples = read(saved(f"mu,{column}\n1.5,{values[0]}\n2.5,{values[1]}\n"), **options)
    assert samples.names() == ["mu"]
    assert np.diff(samples.find("mu").log_weights).item() == pytest.approx(np.log(3))


def test_a_variable_may_be_called_weight(saved, by_element):
    assert by_element(read(saved("mu,weight\n1.5,70\n"), weights=""))["weight"] == [70]


def test_gzip_on_standard_input(monkeypatch, by_element):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert by_element(read("-")) == NUMBERS


def test_parquet(tmp_path, by_element):
    path = tmp_path / "draws[1].parquet"
    pl.DataFrame({"draw": [1, 2, 3], **NUMBERS, "kind": list("aba")}, strict=False).write_parquet(path)
    assert by_element(read(path)) == NUMBERS | {"kind": list("aba")}


def workbook(**sheets):
    """The least that is an .xlsx file. A sheet maps cells, such as A1, to values."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>')
        link = '<Relationship Id="{}" Type="' + office + '/{}" Target="{}"/>'
        links = "".join(link.format(name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        root = link.format("book", "officeDocument", "xl/workbook.xml")
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        for name, cells in sheets.items():
            body = "".join(
                f'<row><c r="{at}" t="{"str" if isinstance(value, str) else "n"}"><v>{value}</v></c></row>'
                for at, value in cells.items()
            )
            archive.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>")
    return packed.getvalue()


def test_workbook(saved, by_element):
    pytest.importorskip("python_calamine")
    draws = {"A1": "Draws", "B3": "mu", "C3": "n", "B4": 0.1, "C4": 3, "B5": 1.125, "C5": "4"}
    expected = {"mu": [0.1, 1.125], "n": [3, 4]}
    assert by_element(read(saved(workbook(draws=draws, blank={}), "one.xlsx"))) == expected
    path = saved(workbook(notes={"A1": "Read me"}, draws=draws), "two.xlsx")
    assert by_element(read(path, sheet="draws")) == expected
    with pytest.raises(InputError, match="'notes', 'draws'"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'draws'"):
        read(path, sheet="drws")


def test_a_workbook_with_a_far_cell_is_refused(saved):
    with pytest.raises(InputError, match="would unpack"):
        read(saved(workbook(draws={"A1": "mu", "XFD1048576": 1}), "far.xlsx"))
