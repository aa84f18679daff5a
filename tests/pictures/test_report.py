"""The report and the notebook display, parsed as a browser would."""

from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import bayesaction as ba
from bayesaction import losses
from bayesaction.cli import main


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.links, self.rows, self.text, self.headline = source, [], [], [], "", ""
        self._inside = None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._inside = tag
        self.links += [value for name, value in attributes if name in ("src", "srcset", "href")]
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        data = data.replace("\N{NO-BREAK SPACE}", " ")
        self.text += data
        if self._inside in ("td", "th"):
            self.rows[-1][-1] += data
        elif self._inside == "h1":
            self.headline += data

    def row(self, name):
        return next(rest for first, *rest in self.rows if first.startswith(name))


@pytest.fixture
def report(tmp_path):
    def written(decision, **options):
        decision.report(tmp_path / "report.html", **options)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return written


def assert_figure(spelt, terms):
    """The mean of independent terms and its standard error, to the digits shown."""
    value, error = map(float, spelt.split(" ± "))
    assert value == pytest.approx(terms.mean(), abs=error / 2)
    assert error == pytest.approx(stats.sem(terms), rel=0.3)


def test_one_cell_gets_its_action_and_the_price_of_the_mean(report, draws):
    def loss(action):
        return np.maximum(3 * (draws - action), action - draws)

    page = report(ba.decide({"demand": draws}, losses.Newsvendor(3, 1)))
    best = np.quantile(draws, 0.75)
    assert float(page.headline.removeprefix("The best action for demand is about ")) == pytest.approx(best, abs=0.1)
    action, cost, verdict = page.row("The posterior mean")
    assert (float(action), verdict) == (pytest.approx(draws.mean(), abs=0.01), "worse")
    assert_figure(cost, loss(draws.mean()) - loss(best))


def test_the_totals_error_allows_for_cells_that_move_together(report, draws):
    page = report(ba.decide(np.tile(draws[:, None], 9), "squared"))
    total = page.text.partition("their expected loss is ")[2].partition(".\n")[0]
    assert_figure(total, 9 * (draws - draws.mean()) ** 2)


def test_utilities_keep_their_sign(report, draws):
    utility = "9*minimum(demand, a) - 4*a - rent"
    posterior = {"demand": np.c_[draws, draws]}
    d = ba.decide(posterior, utility=utility, parameters={"rent": [0, 500]}, actions=ba.Integers(0, 99))
    page = report(d)
    assert page.rows[0][:3] == ["for", "action", "expected utility"]
    for (_, order, figure, *_), rent in zip(page.rows[1:3], [0, 500], strict=True):
        assert_figure(figure, 9 * np.minimum(draws, int(order)) - 4 * int(order) - rent)


def test_a_budget_says_what_is_spent(report, rng):
    d = ba.decide(rng.gamma(9, 10, (1000, 7)), "absolute", actions=ba.Budget(3, 100, integer=True))
    assert "This uses 99 of a budget of 100." in report(d).text


def test_a_near_tie_is_too_close_to_call(report, rng):
    page = report(ba.decide(rng.permutation(np.repeat(["sun", "rain", "fog"], [455, 445, 100])), "zero_one"))
    assert page.headline == "Choose sun"
    assert page.row("The runner-up")[::2] == ["rain", "too close to call"]
    assert page.row("Another choice")[::2] == ["fog", "worse"]


def test_an_exact_posterior_claims_no_monte_carlo_error(report):
    page = report(ba.decide(stats.poisson(12), losses.Newsvendor(3, 1)))
    assert page.headline == "The best action is 14"
    assert "±" not in page.text


@pytest.mark.parametrize(
    ("loss", "headline", "first_row", "runner_up"),
    [
        (
            losses.Ranking(),
            "The best ranking puts item 2 first",
            ["item 2", "1"],
            "item 0 at rank 3 and item 3 at rank 2",
        ),
        (losses.TopK(2), "Pick item 0 and item 2", ["item 0", "yes"], "item 3 in place of item 0"),
    ],
)
def test_orders_are_put_in_words(report, rng, loss, headline, first_row, runner_up):
    page = report(ba.decide(rng.normal([5, 0, 9, 4], 1, (1000, 4)), loss))
    assert (page.headline, page.rows[1], page.row("The runner-up")[0]) == (headline, first_row, runner_up)


def test_a_partitions_runner_up_names_the_item_that_moves(report, rng):
    labels = (rng.random((1000, 7)) < [0.65, 0.02, 0.02, 0.02, 0.98, 0.98, 0.98]).astype(int)
    page = report(ba.decide(labels, losses.Binder()))
    assert (page.headline, page.row("The runner-up")[0]) == ("Put the 7 items in 2 clusters", "regroup item 0")


def test_a_shortlist_says_what_to_list(report, rng):
    page = report(ba.decide(rng.random((1000, 3)) < [0.99, 0.1, 0.95], losses.Shortlist(1, 1)))
    assert page.headline == "List 2 of the 3 items"
    assert [row[1] for row in page.rows[1:4]] == ["list", "leave out", "list"]


def test_warnings_come_before_the_figures(report, rng):
    apart = ba.Draws(rng.normal(size=(4, 300)) + np.arange(4)[:, None], chain_axis=0)
    with pytest.warns(ba.ReliabilityWarning, match="chains disagree"):
        page = report(ba.decide(apart, "squared"))
    assert page.text.index("The chains disagree") < page.text.index("What the alternatives cost")


def test_names_stay_text_and_the_page_loads_nothing(report, rng, awkward_names):
    choice = ba.choose({name: rng.normal(-place, 1, 500) for place, name in enumerate(awkward_names)})
    page = report(choice, command="run '<b>'")
    assert page.headline == "Choose <script>alert(1)</script>"
    assert "run '<b>'" in page.text
    assert not {"script", "b", "link"} & set(page.tags)
    assert not any(each in page.source for each in ("\x1b", "url(", "@import", "http:", "https:"))
    assert len(page.links) == 2
    for link in page.links:
        drawing = ElementTree.fromstring(b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True))
        assert awkward_names[1] in drawing.itertext()


def test_the_page_is_the_same_whatever_the_users_style(report, draws):
    d = ba.decide(draws, "absolute")
    plain = report(d).source
    with plt.style.context("dark_background"):
        assert report(d).source == plain
        assert plt.rcParams["figure.facecolor"] == "black"
    assert not plt.get_fignums()


def test_an_action_without_a_picture_still_gets_a_page(report, rng):
    page = report(ba.decide(rng.normal(3, 1, 1000) + 1j * rng.normal(-2, 1, 1000), "squared"))
    assert page.headline.endswith("j)")
    assert "img" not in page.tags


def test_the_command_writes_a_report_that_shows_itself(tmp_path):
    bakery, path = Path(__file__).parents[2] / "examples" / "bakery.csv", tmp_path / "order.html"
    arguments = ["decide", str(bakery), "--var", "demand[cake]", "--loss", "pinball(0.9)", "--report", str(path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    page = Page(path.read_text("utf-8"))
    assert page.headline == "The best action for demand[cake] is about 13"
    assert "--loss 'pinball(0.9)'" in page.text


def test_a_million_cells_make_a_short_page_and_a_short_notebook_table(report, rng):
    chance = rng.random(1_000_000)
    d = ba.decide(ba.Categorical(np.c_[chance, 1 - chance], ["sun", "rain"]), "zero_one")
    page, notebook = report(d), Page(d._repr_html_())
    assert len(page.source) < 100_000
    assert "Only 200 rows are shown" in page.text
    assert len(notebook.rows) == 22
    assert notebook.rows[-1][:2] == ["theta[999999]", "sun" if chance[-1] > 0.5 else "rain"]


def test_the_notebook_keeps_names_as_text(rng, awkward_names):
    notebook = Page(ba.decide({name: rng.normal(size=1000) for name in awkward_names}, "squared")._repr_html_())
    assert [row[0] for row in notebook.rows[1:]] == [*awkward_names[:-1], r"red\x1b[31m"]
    assert "script" not in notebook.tags


def test_the_notebook_gives_a_ranking_a_line_for_each_item(rng):
    d = ba.decide(rng.normal([5, 0, 9], 1, (1000, 3)), losses.Ranking())
    assert Page(d._repr_html_()).text == repr(d)
