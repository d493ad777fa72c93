import torch

from pipeline.training import muon
from pipeline.training.learner import Learner
from tests import tiny


def test_it_keeps_the_singular_vectors_and_evens_out_the_values():
    u, _, v = torch.linalg.svd(torch.randn(6, 20, generator=torch.manual_seed(0)), False)
    values = u.T @ muon.orthogonalised(u * torch.logspace(0, 1.5, 6) @ v) @ v.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < values.diag().min() < values.diag().max() < 1.25


def test_muon_moves_the_matrices_and_adam_the_rest():
    def moves(optimizer):
        settings = {"optimizer": optimizer, "weight_decay": 0}
        counter = tiny.counter("fast", {f"profiles.fast.train.{k}": v for k, v in settings.items()})
        crops = [tiny.crops(counter.recipe, seed) for seed in range(4)]
        learner = Learner(counter)
        start = learner.theta.clone()
        learner.step(crops, crops)
        return dict(
            zip(dict(counter.named_parameters()), learner.views(learner.theta - start), strict=True)
        )

    mixed, adam = moves("muon"), moves("adamw")
    matrices = {name for name in adam if not torch.equal(mixed[name], adam[name])}
    assert matrices == {
        f"{n}.weight" for n in ("backbone.narrow", "backbone.mix", "di_unit", "ds_unit")
    }
    for name in matrices:
        assert (
            0.6 < torch.linalg.matrix_norm(mixed[name].flatten(1), 2) / (muon.RATE * 0.002) < 1.25
        )
        assert (mixed[name] * adam[name]).sum() > 0
