from pipeline.support import progress


def test_the_time_left_leaves_out_start_up(monkeypatch, capsys):
    clock = iter([0, 30, 60, 65, 80])
    monkeypatch.setattr(progress.time, "monotonic", clock.__next__)
    resumed = progress.Progress("ablate", done=0.5)
    for done in (0.5, 0.501, 0.53, 0.6):
        resumed.update(done)
    monkeypatch.undo()
    assert capsys.readouterr().err == "ablate: 60% done, about 81 s left\n"
