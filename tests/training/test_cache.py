import itertools

import numpy as np
import pytest

from pipeline.runs.inputs import ensure_inputs
from tests import tiny
from tests.jobs import first_job


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_a_crop_is_a_slice_of_the_whole(tmp_path, tiny_data, profile):
    run = first_job(tiny.project(tmp_path, tiny_data, profile)).run
    sample = run.source.train[0].samples[0]
    whole = run.cache.load(sample)
    for left, top, side in itertools.product((0, 3), (0, 1, 3), (1, 2, 200)):
        expected = whole[top : top + side, left : left + side]
        np.testing.assert_array_equal(
            run.cache.crop(sample, left, top, side), expected, strict=True
        )


def test_a_file_that_was_cut_short_is_made_again(tmp_path, tiny_data):
    project = tiny.project(tmp_path, tiny_data)
    job = first_job(project)
    assert not job.run.cache.missing(job.run.views())
    path = job.run.cache.path(*job.run.views()[0])
    intact = path.read_bytes()
    path.write_bytes(intact[:-1])
    ensure_inputs([job], project.settings.compute)
    assert path.read_bytes() == intact
