import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline.support.errors import UserError
from pipeline.support.outputs import (
    check_not_labels,
    check_outputs,
    csv_output,
    growing_output,
    write_output,
)

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels").write_text("1,2")


def write_rows(path, _):
    with csv_output(path, ["a"]) as add:
        add([[1]])


@pytest.mark.parametrize("name", ["labels", "hard", "soft", "here/labels", "new/../labels"])
def test_an_input_is_known_by_every_name(name):
    os.link("labels", "hard"), Path("soft").symlink_to("labels"), Path("here").symlink_to(".")
    with pytest.raises(UserError, match="also the input labels"):
        check_outputs([Path(name)], [Path("labels")])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["new", "dangling"], "also the output new"),
        (["-", "/dev/stdout"], "also the output -"),
        (["labels"], "it is read-only"),
        (["locked/deep/new"], "locked is read-only"),
        (["labels/new"], "labels is not a folder"),
        (["locked"], "it is a folder"),
    ],
)
def test_outputs_that_cannot_be_written_are_refused(names, message):
    Path("dangling").symlink_to("new"), Path("labels").chmod(0o444), Path("locked").mkdir(0o555)
    with pytest.raises(UserError, match=message):
        check_outputs(map(Path, names), [])
    check_outputs([None, Path(os.devnull), Path(os.devnull), Path("-"), Path("a/b")], [])


def test_only_an_earlier_output_with_numbers_is_replaced():
    check_not_labels(Path("labels"), rb"1,")
    with pytest.raises(UserError, match="labels: it may hold labels"):
        check_not_labels(Path("labels"), rb"image,count")


@pytest.mark.parametrize("write", [write_output, write_rows])
def test_links_modes_fifos_and_standard_output_stay_what_they_are(write, capsys):
    Path("labels").chmod(0o600), Path("link").symlink_to("labels"), os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link", "fifo", "-"):
        write(Path(name), b"a\n1\n")
    assert Path("link").is_symlink() and Path("labels").stat().st_mode & 0o777 == 0o600
    assert Path("labels").read_text() == os.read(reader, 9).decode() == "a\n1\n"
    assert capsys.readouterr().out == "a\n1\n"
    assert sorted(path.name for path in Path().iterdir()) == ["fifo", "labels", "link"]


def test_a_failure_before_the_first_piece_keeps_the_old_file():
    with pytest.raises(KeyError), growing_output(Path("labels"), "[", ",", "]"):
        raise KeyError
    assert Path("labels").read_text() == "1,2"


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM),
        ("raise KeyboardInterrupt", -signal.SIGINT),
        ("1 / 0", 1),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); add('3' * 99)", 1),  # as a full disk
    ],
)
def test_whole_pieces_reach_the_file_however_the_work_ends(ending, status):
    code = f"""
import pathlib, resource, signal
from pipeline.support.outputs import growing_output
with growing_output(pathlib.Path("out"), "[", ",", "]") as add:
    add("1"); add("2"); {ending}
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert (ended.returncode, json.loads(Path("out").read_text())) == (status, [1, 2])
