"""`python -m pipeline.cli`: the `dgcc` command on a project's own copy of the code."""

from .main import app

app()
