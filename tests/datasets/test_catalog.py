import shutil

import numpy as np
import pytest

from pipeline.datasets.catalog import Catalog
from pipeline.datasets.generated.scenes import DOMAINS, draw_scene
from pipeline.support.errors import UserError
from pipeline.support.files import require_space
from tests import tiny
from tests.datasets import formats


def catalog_of(root, overrides=None):
    return tiny.catalog(tiny.settings("fast", {"data.root": root} | (overrides or {})), root)


def sizes(catalog):
    return {
        split.name: len(split.samples)
        for dataset in catalog.datasets.values()
        for split in dataset.splits.values()
    }


def test_the_benchmarks_are_found_in_their_own_layouts(tmp_path):
    tiny.shanghaitech(tmp_path / "deeper", "A", release="second")
    tiny.qnrf(tmp_path)
    tiny.nwpu(tmp_path)
    catalog = catalog_of(tmp_path, {"data.long_side": 60})
    assert sizes(catalog) == {
        "sha-train": 12,
        "sha-test": 3,
        "qnrf-train": 13,
        "qnrf-test": 3,
        "nwpu-test": 3,
        "nwpu-withheld": 2,
    }
    assert catalog.datasets["nwpu"].test.counts == [6, 0, 21]
    assert catalog.datasets["qnrf"].test.samples[0].size == (60, 40)
    assert not catalog.has("sha+shb", "train")


def test_shanghaitech_alone_can_be_enlarged_to_fit_a_frame_with_its_heads(tmp_path):
    tiny.shanghaitech(tmp_path, "A")
    tiny.qnrf(tmp_path)
    plain, fit = (
        catalog_of(tmp_path, {"data.fit_shanghaitech": frame}).datasets
        for frame in (None, [1024, 768])
    )
    assert fit["qnrf"].test.fingerprint == plain["qnrf"].test.fingerprint
    for small, large in zip(plain["sha"].test.samples, fit["sha"].test.samples, strict=True):
        assert max(np.divide(large.size, (1024, 768))) == 1
        assert np.divide(*large.size) == pytest.approx(np.divide(*small.size), rel=0.01)
        x, y = large.points.astype(int).T
        assert (large.pixels(large.size)[y, x] > 170).all()


def test_a_fingerprint_survives_saving_and_moving_but_no_edit(tmp_path):
    part = tiny.shanghaitech(tmp_path / "here", "B")
    catalog_of(tmp_path / "here").save(tmp_path / "catalog.json", {"shb": part})
    assert str(tmp_path) not in (tmp_path / "catalog.json").read_text()
    saved = Catalog.load(tmp_path / "catalog.json", {"shb": part}).datasets["shb"]
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    tiny.save_image_info(part / "test_data/ground_truth/GT_IMG_1.mat", np.ones((1, 2)))
    moved, edited = (catalog_of(tmp_path / name).datasets["shb"] for name in ("there", "here"))
    assert saved.test.fingerprint == moved.test.fingerprint != edited.test.fingerprint
    assert saved.train.fingerprint == edited.train.fingerprint


def test_a_damaged_image_or_missing_annotation_is_named(tmp_path):
    part = tiny.shanghaitech(tmp_path, "A")
    image = part / "train_data/images/IMG_5.jpg"
    image.write_bytes(image.read_bytes()[:-300])
    with pytest.raises(UserError, match=r"train_data/images/IMG_5\.jpg: cannot be read"):
        catalog_of(tmp_path)
    (part / "test_data/ground_truth/GT_IMG_2.mat").unlink()
    with pytest.raises(UserError, match=r"test_data/images/IMG_2\.jpg: its annotation is missing"):
        catalog_of(tmp_path)


def test_two_copies_of_a_benchmark_are_refused(tmp_path):
    tiny.shanghaitech(tmp_path, "A")
    tiny.shanghaitech(tmp_path, "A", release="second")
    with pytest.raises(UserError, match="are both ShanghaiTech Part A"):
        catalog_of(tmp_path)


def test_an_own_source_is_split_and_an_own_target_is_scored_whole(tmp_path):
    formats.cvat(tmp_path / "photos")
    own = {role: {"path": tmp_path / "photos", "role": role} for role in ("source", "target")}
    found = sizes(catalog_of(tmp_path, {"data.own": own}))
    assert found == {"source-train": 3, "source-test": 1, "target-test": 4}


def test_generated_scenes_never_take_a_real_name(tmp_path):
    catalog = tiny.catalog(tiny.settings("demo"), tmp_path)
    assert [catalog.name(role) for role in DOMAINS] == ["rally", "street", "stadium", "festival"]
    assert catalog.has("qnrf", "train") and catalog.has("nwpu", "test")


@pytest.mark.parametrize("role", DOMAINS)
def test_a_scene_depends_on_its_seed_alone_and_its_heads_are_inside(role):
    (image, heads), (again, _) = (draw_scene(DOMAINS[role], np.random.default_rng(1)) for _ in "ab")
    assert image.tobytes() == again.tobytes()
    assert len(heads) and (heads > 0).all() and (heads < image.size).all()


def test_work_that_will_not_fit_the_disk_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"the cached inputs need 1000000\.0 GB"):
        require_space(tmp_path, 10**15, "the cached inputs")
