import json

import pytest
from click.testing import CliRunner

from bayesaction.cli import main


@pytest.fixture
def run():
    return lambda *arguments, **options: CliRunner(catch_exceptions=False).invoke(
        main, list(map(str, arguments)), **options
    )


@pytest.fixture
def decided(run):
    """The command's JSON rows by name."""

    def decide(*arguments, **options):
        result = run("decide", *arguments, "--format", "json", **options)
        assert result.exit_code == 0, result.output
        return {row["name"]: row for row in json.loads(result.stdout)["decisions"]}

    return decide
