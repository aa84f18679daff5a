"""Each structure from the command line."""

import json

import pytest
from click.testing import CliRunner

from bayesaction.cli import main

LABELS = "a,b,c\n" + "x,x,y\nq,q,p\nq,q,p\nx,y,y\n" * 50
SCORES = "a,b,c\n" + "1,2,3\n1,3,2\n0,2,5\n9,2,3\n" * 50
GENES = "gene,probability\nA,0.99\nB,0.9\nC,0.3\n"


@pytest.mark.parametrize(
    ("text", "arguments", "actions"),
    [
        (LABELS, ["binder"], [[0, 0, 1]]),
        (LABELS, ["binder(false_split=9)"], [[0, 0, 0]]),
        (LABELS, ["variation_of_information(max_clusters=2, seed=1)"], [[0, 0, 1]]),
        (SCORES, ["ranking"], [[3, 2, 1]]),
        (SCORES, ["top_k(1, lowest_first=True)"], [[1, 0, 0]]),
        (GENES, ["shortlist(1, 4)", "--by", "gene"], [1, 1, 1]),
        (GENES, ["false_discovery_rate(0.06)", "--by", "gene"], [1, 1, 0]),
        ("a,b\n" + "TRUE,FALSE\nTRUE,TRUE\n" * 100, ["false_discovery_rate(0.1)"], [1, 0]),
    ],
)
def test_decide(tmp_path, text, arguments, actions):
    (tmp_path / "draws.csv").write_text(text)
    result = CliRunner().invoke(main, ["decide", str(tmp_path / "draws.csv"), "--format", "json", "--loss", *arguments])
    assert result.exit_code == 0, result.output
    assert [row["action"] for row in json.loads(result.stdout)["decisions"]] == actions
