import sys

import pytest

from pipeline.cli.main import app
from pipeline.model.file import save_model
from tests import tiny


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Untrained, but its output depends on the pixels."""
    path = tmp_path_factory.mktemp("model") / "tiny.safetensors"
    save_model(tiny.counter("fast"), path)
    return path


@pytest.fixture
def dgcc(tmp_path, monkeypatch, capsys):
    """Runs the command in `tmp_path`, and returns its standard output, or its error messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, succeeds=True):
        monkeypatch.setattr(sys, "argv", ["dgcc", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            app()
        output = capsys.readouterr()
        assert (not ending.value.code) == succeeds, (ending.value.code, output)
        return output.out if succeeds else f"{output.out}{output.err}{ending.value.code}"

    return run
