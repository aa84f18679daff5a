"""A loss's parameters from a table."""

import pytest

LONG = "draw,shop,week,y\n" + "".join(
    f"{draw},{shop},{week},{draw}\n" for draw in range(1, 12) for shop in "ab" for week in (1, 2)
)
WIDE = "y[a],y[b]\n" + "".join(f"{draw},{draw}\n" for draw in range(1, 12))


@pytest.fixture
def arguments(tmp_path):
    def build(draws, table, loss):
        (tmp_path / "draws.csv").write_text(draws)
        (tmp_path / "costs.csv").write_text(table)
        return tmp_path / "draws.csv", "--parameters", tmp_path / "costs.csv", "--loss", loss

    return build


@pytest.mark.parametrize(
    ("table", "loss"),
    [
        ("shop,q\nb,0.9\na,0.5\n", "pinball(q)"),
        ("Shop;Q\nb;0,9\na;0,5\n", "pinball(q=q)"),
        ("q,shop\n0.9,b\n0.5,a\n", "pinball(q)"),
        (",shop,q\n0,b,0.9\n1,a,0.5\n", "pinball(q)"),
        ("shop,price,unit cost\nb,10,1\na,2,1\n", "pinball((price - unit_cost) / price)"),
    ],
)
def test_rows_align_by_label(decided, arguments, table, loss):
    assert [row["action"] for row in decided(*arguments(WIDE, table, loss)).values()] == [6, 10]


def test_a_row_for_each_label_of_one_axis_or_of_both(decided, arguments):
    rows = decided(*arguments(LONG, "week,q\n2,0.9\n1,0.5\n", "pinball(q)"))
    assert [row["action"] for row in rows.values()] == [6, 10, 6, 10]
    rows = decided(*arguments(LONG, "shop,week,q\nb,2,0.9\na,2,0.5\nb,1,0.1\na,1,0.3\n", "pinball(q)"))
    assert [row["action"] for row in rows.values()] == [4, 6, 2, 10]


def test_cost_matrix(decided, arguments):
    draws = "customer\n" + "good\n" * 8 + "bad\n" * 2
    table = "truth,accept,refuse\ngood,0,1\nbad,5,0\n"
    row = decided(*arguments(draws, table, "cost_matrix(table)"))["customer"]
    assert (row["action"], row["risk"]) == ("refuse", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("table", "loss", "message"),
    [
        ("shop,q\nbb,0.9\na,0.5\n", "pinball(q)", "'bb'"),
        ("shop,q\na,0.5\n", "pinball(q)", "no value for 'b'"),
        ("shop,q\na,0.5\nb,0.5\na,0.9\n", "pinball(q)", "line 4 has 'a'"),
        ("shop,q\na,0.5\nb,\n", "pinball(q)", "line 3"),
        ("shop,level\na,0.5\nb,0.5\n", "pinball(levl)", "Did you mean 'level'"),
        ("shop,q\na,0.5\nb,0.5\n", "pinball(0.9)", "uses nothing"),
        ("shop,q\na,0.5\nb,0.5\n", "pinball(q / 0)", "finite"),
        ("shop,q\na,0.5\nb,0.5\n", "pinball(q.max())", "only columns"),
    ],
)
def test_refusals(run, arguments, table, loss, message):
    result = run("decide", *arguments(WIDE, table, loss))
    assert result.exit_code == 2
    assert message in result.stderr
