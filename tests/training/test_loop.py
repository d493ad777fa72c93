import h5py
import numpy as np
import pytest
import torch
from PIL import Image

from pipeline.methods._loading import load_model
from pipeline.model.counter import ACTIVATIONS
from pipeline.runs.run import CHECKPOINT, CLUSTERS, HISTORY, MODEL
from pipeline.support.files import write_json
from pipeline.training import loop, subdomains
from pipeline.training.augment import flipped_at_random, meta_train_view
from pipeline.training.cache import FeatureCache
from pipeline.training.examples import Examples
from pipeline.training.learner import Learner
from pipeline.training.predict import predict
from tests import tiny
from tests.jobs import carry_out, first_job, weights

SOFT = {"profiles.paper.network.output": "abs"}  # a tiny random VGG may start with a dead ReLU


@pytest.fixture
def job_with(tmp_path, tiny_data):
    def make(overrides=None, profile="fast", name="project", data=tiny_data):
        return first_job(tiny.project(tmp_path / name, data, profile, SOFT | (overrides or {})))

    return make


def examples_of(job):
    return Examples(job.run.cache, job.run.source, job.run.recipe)


@pytest.mark.parametrize(
    ("profile", "method"),
    [("fast", "dgcc"), ("fast", "dgcc-plus"), ("paper", "dgcc"), ("paper", "sasnet")],
)
def test_a_resumed_run_ends_with_the_same_weights(job_with, monkeypatch, profile, method):
    overrides = {"shorten.epochs": 4, "method": method}
    unbroken, broken = (job_with(overrides, profile, name) for name in ("unbroken", "broken"))
    real, started = loop.train_one_epoch, []

    def killed_once(learner, examples, labels, epoch, report):
        started.append(epoch)
        losses = real(learner, examples, labels, epoch, report)
        if started == [0, 1, 2]:
            raise KeyboardInterrupt
        return losses

    carry_out(unbroken)
    monkeypatch.setattr(loop, "train_one_epoch", killed_once)
    with pytest.raises(KeyboardInterrupt):
        carry_out(broken)
    other = job_with(overrides | {"profiles." + profile + ".train.lr": 0.5}, profile, "broken")
    assert broken.run.has(CHECKPOINT) and not other.run.has(CHECKPOINT)
    carry_out(broken)
    assert started == [0, 1, 2, 2, 3]
    assert (broken.run.folder / MODEL).read_bytes() == (unbroken.run.folder / MODEL).read_bytes()


def test_training_reads_the_density_files(job_with):
    plain, edited = job_with(name="plain"), job_with(name="edited")
    with h5py.File(edited.run.source.density[0], "r+") as file:
        for values in file["maps"].values():
            values[...] = 3 * values[()]
    assert not torch.equal(weights(carry_out(plain)), weights(carry_out(edited)))


def test_each_subdomain_s_crops_come_from_the_images_in_the_cluster_file(job_with, monkeypatch):
    job = job_with({"dsdd.E": None, "shorten.iterations": 10})
    division = carry_out(job, trains=False).read(CLUSTERS)
    division["labels"] = [0, 1, 2, 3, 3, 3, 3, 3, 3, 2]  # the first two are clusters of one
    write_json(job.run.folder / CLUSTERS, division)
    real, drawn = Examples._crop, []

    def spy(examples, sample, left, top):
        drawn.append(sample.name)
        return real(examples, sample, left, top)

    monkeypatch.setattr(Examples, "_crop", spy)
    carry_out(job)
    label_of = dict(zip(division["images"], division["labels"], strict=True))
    assert [label_of[name] for name in drawn] == [0, 1, 2, 3] * 20


def test_labels_stay_with_their_images(job_with, tmp_path):
    """IMG_10 sorts before IMG_2 as text, which misplaces the labels in the authors' code."""
    part, bright = tiny.shanghaitech(tmp_path / "data", "A"), {2, 3, 5, 10, 11}
    for i in range(1, 13):
        path = part / f"train_data/images/IMG_{i}.jpg"
        Image.new("L", (60, 60), 240 + i if i in bright else i).save(path)
    division = carry_out(job_with({"dsdd.K": 2}, data=tmp_path / "data"), trains=False).read(
        CLUSTERS
    )
    is_bright = [int(name[4:-4]) in bright for name in division["images"]]
    assert len(set(zip(is_bright, division["labels"], strict=True))) == 2


def test_the_first_descriptors_come_from_the_starting_weights(job_with, monkeypatch):
    job, seen = job_with(), []
    real = Learner.__init__

    def spy(learner, counter):
        seen.append(subdomains.describe(counter, examples_of(job)))
        real(learner, counter)

    monkeypatch.setattr(Learner, "__init__", spy)
    np.testing.assert_allclose(carry_out(job).read(CLUSTERS)["descriptors"], seen[0], atol=1e-5)


@pytest.mark.parametrize(("E", "divisions"), [(1, 6), (2, 3), (3, 2), (5, 2), (None, 1)])
def test_images_are_divided_every_E_epochs(job_with, monkeypatch, E, divisions):
    real, calls = subdomains.cluster, []
    monkeypatch.setattr(subdomains, "cluster", lambda *a: calls.append(1) or real(*a))
    carry_out(job_with({"dsdd.E": E, "shorten.epochs": 6}))
    assert len(calls) == divisions


@pytest.mark.parametrize("rule", ["validation", "source_test"])
def test_no_target_image_reaches_training_or_selection(job_with, monkeypatch, rule):
    job, real, read = job_with({"selection.rule": rule}), FeatureCache.path, set()
    monkeypatch.setattr(FeatureCache, "path", lambda c, s, *a: read.add(s.path) or real(c, s, *a))
    carry_out(job, targets=())
    folders = {path.parts[-4:-2] for path in read}
    own_test = {("part_A_final", "test_data")} if rule == "source_test" else set()
    assert folders == {("part_A_final", "train_data")} | own_test
    examples = examples_of(job)
    assert not set(examples.train) & set(examples.validation)


def test_shots_come_from_the_subdomain_s_own_images_in_the_set_shares(job_with):
    examples, rng = examples_of(job_with({"method": "dgcc-plus"})), np.random.default_rng(0)
    pools = [examples._pool(np.array([0, 4]), rng) for _ in range(3000)]
    kinds = [type(pool[0]).__name__ for pool in pools]
    shares = [kinds.count(kind) / 3000 for kind in ("Shot", "Sample")]
    assert shares == pytest.approx([0.6, 0.4], rel=0.1)
    names = {sample.name for pool in pools for sample in pool}
    assert names == {examples.train[0].name, examples.train[4].name}


def test_settling_starts_the_schedule_anew_at_half_the_rates_and_on_fair_crops(
    job_with, monkeypatch
):
    train = {"epochs": 5, "iterations": 10, "settling": 0.4, "over_heads": 0.5}
    job = job_with({f"profiles.fast.train.{name}": value for name, value in train.items()})
    real_step, real_place, paces, shares = Learner.step, Examples._place, [], []
    monkeypatch.setattr(Learner, "step", lambda *a: paces.append(a[3]) or real_step(*a))
    monkeypatch.setattr(Examples, "_place", lambda *a: shares.append(a[2]) or real_place(*a))
    carry_out(job, targets=())
    assert shares == [0.5] * 4 * 30 + [0] * 4 * 20
    assert paces[30:] == pytest.approx(np.cos(np.pi * np.arange(20) / 40) ** 2 / 2)
    assert max(paces[:30]) > 0.99 and paces[29] < 0.01


def test_the_checkpoint_with_the_lowest_validation_error_is_kept(job_with):
    train = {"profiles.fast.train.validate_from": 1, "profiles.fast.train.validate_every": 1}
    noisy = {"profiles.fast.train.lr": 0.05, "profiles.fast.train.schedule": "constant"}
    job = job_with(train | noisy | {"shorten.epochs": 8})
    history, held_out = carry_out(job).read(HISTORY), examples_of(job).validation
    errors = [epoch["validation_mae"] for epoch in history["epochs"]]
    counts = predict(load_model(job.run.folder / MODEL), job.run.cache, held_out)
    assert history["chosen"] == np.argmin(errors) + 1
    assert np.abs(counts - [len(s.points) for s in held_out]).mean() == pytest.approx(min(errors))


@pytest.mark.parametrize("K", range(2, 9))
def test_any_K_trains(job_with, K):
    run = carry_out(job_with({"dsdd.K": K}))
    assert set(run.read(HISTORY)["epochs"][-1]["labels"]) == set(range(K))


def test_a_diverged_run_gives_no_model(job_with):
    run = carry_out(job_with({"profiles.fast.train.lr": 1e30}))
    assert run.failure.startswith("diverged: the density loss is not finite in epoch 1")
    assert not run.has(MODEL)


def test_a_collapsed_run_gives_no_model(job_with, monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "softplus", lambda scores: 0 * scores + 0.3)
    run = carry_out(job_with())
    assert run.failure.startswith("collapsed") and not run.has(MODEL)


@pytest.mark.parametrize("profile", ["fast", "paper"])
def test_a_crop_s_density_and_points_describe_its_pixels(job_with, profile):
    job = job_with({"density.kernel": 1, f"profiles.{profile}.train.over_heads": 0.5}, profile)
    examples, rng, settings = examples_of(job), np.random.default_rng(0), job.run.recipe.train
    stride = job.run.recipe.encoder.stride
    for _ in range(20):
        crops = flipped_at_random(examples.draw(np.arange(len(examples.train)), rng), settings)
        (points,), (density,) = crops.points, crops.density
        x, y = (points // stride).long().T
        dots = torch.zeros_like(density).index_put_((y, x), torch.tensor(1.0), accumulate=True)
        torch.testing.assert_close(density * stride**2 / 1000, dots)
        if profile == "paper":
            assert (crops.inputs[0, y, x] > 170).all()


def test_only_the_meta_train_view_is_recoloured():
    recipe = tiny.counter("paper").recipe
    crops = tiny.crops(recipe, 0)
    assert all(
        flipped_at_random(crops, recipe.train).inputs.sum() == crops.inputs.sum() for _ in range(9)
    )
    assert any(
        meta_train_view(crops, recipe.train).inputs.sum() != crops.inputs.sum() for _ in range(9)
    )


@pytest.mark.parametrize(
    "method", ["dgcc", "dgcc-plus", "bl", "dm-count", "sasnet", "man", "dg-man"]
)
def test_every_method_overfits_a_few_crops(job_with, method):
    # These images are so small that the usual background would begin inside a head's own cell.
    margins = {f"methods.{name}.options.background": 1 for name in ("bl", "man", "dg-man")}
    job = job_with({"method": method, "dsdd.K": 2, "profiles.fast.train.over_heads": 0.8} | margins)
    examples, rng = examples_of(job), np.random.default_rng(0)
    counter = loop.initial_counter(examples, torch.device("cpu"), None)
    batches, learner = [examples.draw(np.arange(10), rng) for _ in range(2)], Learner(counter)

    def error():
        return sum(abs(counter.eval().heads(b.inputs[0]).sum() - len(b.points[0])) for b in batches)

    before = error()
    counter.train()
    for _ in range(80):
        learner.step(batches, batches, pace=3)
    assert error() < before / 2
