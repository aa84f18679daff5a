import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import bayesaction as ba
from bayesaction.cli import progress
from bayesaction.cli.result import Result, as_json
from bayesaction.losses.catalogue import CATALOGUE

EXAMPLES = Path(__file__).parents[2] / "examples"
BAKERY = EXAMPLES / "bakery.csv"
DEMAND = np.loadtxt(BAKERY, delimiter=",", skiprows=1)[:, 7:]
ORDER = ("decide", BAKERY, "--var", "demand", "--loss", "pinball(0.9)")
COMMAND = [sys.executable, "-m", "bayesaction"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


def test_three_formats_of_one_answer(run):
    quantiles = np.quantile(DEMAND, 0.9, axis=0, method="averaged_inverted_cdf").tolist()
    printed = json.loads(run(*ORDER, "--format", "json").stdout)
    assert [row["action"] for row in printed["decisions"]] == quantiles
    assert list(printed["decisions"][0])[:5] == ["name", "action", "risk", "action_mcse", "risk_mcse"]
    assert printed["warnings"] == []
    rows = list(csv.DictReader(io.StringIO(run(*ORDER, "--format", "csv").stdout)))
    assert [float(row["risk"]) for row in rows] == [row["risk"] for row in printed["decisions"]]
    line = next(line for line in run(*ORDER).stdout.splitlines() if line.startswith("demand[baguette]"))
    assert line.split()[1:3] == ["244.0", "±"]


def test_names_may_be_listed_repeated_and_in_any_case(decided):
    rows = decided("-", "--loss", "squared", "--var", "z[1,2],A", "--var", "c,d", input='a,b,"c,d","z[1,2]"\n1,2,3,4\n')
    assert {name: row["action"] for name, row in rows.items()} == {"z[1,2]": 4, "a": 1, "c,d": 3}


def test_sorted_draws_can_be_declared_independent(decided):
    draws = np.sort(DEMAND[:, 0])
    row = decided("-", "--loss", "squared", "--independent", input="\n".join(["x", *map(str, draws)]))["x"]
    assert row["action_mcse"] == pytest.approx(draws.std() / np.sqrt(len(draws)), rel=0.01)


def test_a_partition_has_a_row_for_each_item(run):
    draws = "ant,bee,cat\n" + "1,1,2\n" * 3 + "1,2,2\n"
    shown = {
        style: run(
            "decide", "-", "--loss", "binder", "--detail", "co_clustering", "--format", style, input=draws
        ).stdout
        for style in ("table", "csv", "json")
    }
    printed = json.loads(shown["json"])
    ant, bee, cat = (row["action"] for row in printed["items"])
    assert ant == bee != cat
    assert printed["co_clustering"] == [[1, 0.75, 0], [0.75, 1, 0.25], [0, 0.25, 1]]
    assert [line.split(",")[0] for line in shown["csv"].split()] == ["name", "ant", "bee", "cat"]
    assert "\nbee " in shown["table"]


def test_json_has_null_for_what_is_undefined():
    result = Result("rows", {"x": np.array([np.nan, np.inf]), "v": [np.array([1, np.nan]), 1j]})
    rows = [{"x": None, "v": [1, None]}, {"x": None, "v": {"real": 0, "imag": 1}}]
    assert json.loads(as_json(result, [])) == {"rows": rows, "warnings": []}


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_warnings_reach_the_user_in_every_format(run, style):
    stuck = "chain,x\n" + "".join(f"{chain},{10 * chain + row % 7}\n" for chain in (1, 2) for row in range(200))
    result = run("decide", "-", "--loss", "squared", "--format", style, input=stuck)
    assert result.exit_code == 0
    assert json.loads(result.stdout)["warnings"] if style == "json" else "Warning:" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("decide", BAKERY, "--loss", "squard"), "Did you mean 'squared'"),
        (("decide", BAKERY, "--loss", "pinball(2)"), "between 0 and 1"),
        (("decide", BAKERY, "--loss", "squared", "--var", "demand[bagle]"), "Did you mean 'demand[bagel]'"),
        (("decide", EXAMPLES / "bakry.csv", "--loss", "squared"), "Did you mean 'bakery.csv'"),
        (("decide", EXAMPLES, "--loss", "squared"), "is a folder"),
        ((*ORDER, "--output", EXAMPLES / "absent" / "out.csv"), "cannot be written"),
        (("losses", "pinbal"), "Did you mean 'pinball'"),
    ],
)
def test_a_refusal_is_one_line_and_exit_code_2(run, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


def test_a_misspelt_command(run):
    assert "Did you mean 'decide'" in run("decid").stderr


def test_missing_values_are_refused_unless_omitted(run, decided):
    text = "x,y\n1,1\nNA,1\n4,1\n"
    assert run("decide", "-", "--loss", "squared", input=text).exit_code == 2
    assert decided("-", "--loss", "squared", "--nan-policy", "omit", input=text)["x"]["action"] == 2.5


def test_output_is_whole_or_untouched(run, tmp_path, monkeypatch):
    path = tmp_path / "orders.json"
    assert run(*ORDER, "-o", path).stdout == ""
    before = path.read_text()
    assert len(json.loads(before)["decisions"]) == 5

    def fill_disk(self, data):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    assert "No space left" in run(*ORDER, "-o", path, "--format", "csv").stderr
    assert (path.read_text(), list(tmp_path.iterdir())) == (before, [path])


def test_output_never_replaces_an_input(run, tmp_path):
    path = tmp_path / "draws.csv"
    path.write_text("x\n1\n")
    assert "also an input" in run("decide", path, "--loss", "squared", "-o", tmp_path / "." / "draws.csv").stderr
    assert path.read_text() == "x\n1\n"


def test_report(run, tmp_path):
    pytest.importorskip("matplotlib")
    path = tmp_path / "report.html"
    assert "two outputs" in run(*ORDER, "--report", path, "--output", path).stderr
    assert "demand[baguette]" in run(*ORDER, "--report", path).stdout
    assert "--var demand --loss" in path.read_text(encoding="utf-8")
    assert "also an input" in run("decide", path, "--loss", "squared", "--report", path).stderr


def test_names_stay_text(run):
    text = "=1+1,b[bold],c\x1b]0;title\x07\n-1.5,2,3\n"
    rows = list(csv.reader(io.StringIO(run("decide", "-", "--loss", "squared", "--format", "csv", input=text).stdout)))
    assert [row[:2] for row in rows[1:3]] == [["'=1+1", "-1.5"], ["b[bold]", "2.0"]]
    for arguments in (["decide", "--loss", "squared"], ["decide", "--loss", "squared", "--var", "x[1]"], ["inspect"]):
        shown = run(*arguments, "-", input=text, color=True).output
        assert "b[bold]" in shown
        assert "\x1b]" not in shown


def test_losses_lists_the_catalogue(run):
    listed = run("losses").stdout
    assert all(name in listed for name in CATALOGUE)
    assert "pinball(q)" in run("losses", "pinball").stdout


def test_inspect(run):
    rows = json.loads(run("inspect", BAKERY, "--burn-in", 100, "--format", "json").stdout)["variables"]
    found = [(row["name"], row["shape"], row["chains"], row["draws"]) for row in rows]
    assert found == [("rate", [5], 4, 3600), ("demand", [5], 4, 3600)]


def test_threads(run, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    try:
        assert run(*ORDER, "--threads", 3).exit_code == 0
        assert ba.get_threads() == 3
    finally:
        ba.set_threads(None)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    progress.show_stage("Reading")
    with progress.showing_progress():
        deadline = time.monotonic() + (20 if terminal else 0.2)
        while "Reading" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.02)
    assert ("Reading" in screen.getvalue()) == terminal


@posix_only
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, *ORDER], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert result.stderr == b""


@posix_only
def test_ctrl_c_leaves_no_traceback(tmp_path):
    os.mkfifo(tmp_path / "draws")
    command = [*COMMAND, "decide", tmp_path / "draws", "--loss", "squared"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job ignores it)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        with (tmp_path / "draws").open("w"):  # Returns once the command is reading.
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"Interrupted.\n", 130)
