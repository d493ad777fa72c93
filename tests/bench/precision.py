"""`python -m tests.bench.precision`: what rounding does to gradients, on real images.

bfloat16 is forced. A processor without it emulates it slowly, which is why the inputs are small.
"""

import torch

from pipeline.datasets.density import density_map
from pipeline.model.counter import Crops
from pipeline.training.learner import Learner
from tests import reference
from tests.bench.workloads import benchmark, paper_counter, training_images

K, LR = 4, 1e-5


def centre(values, side):
    top, left = ((length - side) // 2 for length in values.shape[:2])
    return values[top : top + side, left : left + side].copy()


def crops(sample, side):
    maps = sample.pixels(sample.size), 1000 * density_map(sample.points, sample.size, 15, 4)
    return Crops(*(torch.from_numpy(centre(values, side))[None] for values in maps), [], [])


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors]).double()


def error(found, expected):
    return f"{(found - expected).norm() / expected.norm():.1e}"


def gradients(precision, views):
    """Of a whole iteration, and its meta-test part."""
    learner = Learner(paper_counter(precision, dropout=0))
    whole = flat(learner.views(learner.gradient(views, views, LR)[0]))
    learner._gradients.zero_()
    for k, view in enumerate(views):
        learner._backward(view, k)
    return whole, whole - flat(learner.views(learner._gradients.mean(dim=0)))


def float32_gradient(samples):
    views, counter = [crops(sample, 160) for sample in samples[:K]], paper_counter(dropout=0)
    plain, learner = reference.PlainDgcc.like(counter), Learner(counter)
    ours = flat(learner.views(learner.gradient(views, views, LR)[0]))
    single = flat(reference.meta_gradient(plain, views, views))
    double = flat(reference.meta_gradient(plain.double(), views, views))
    print(f"float32 gradient: {error(ours, single)} from the reference's")
    print(f"  from float64: ours {error(ours, double)}, the reference's {error(single, double)}")
    learner = Learner(paper_counter(dropout=0).double())
    exact = flat(learner.views(learner.gradient(views, views, LR)[0]))
    print(f"float64 gradient: {error(exact, double)} from the reference's")


def bfloat16_gradient(samples):
    views = [crops(sample, 48) for sample in samples[:K]]
    errors = map(error, gradients("bfloat16", views), gradients("float32", views))
    print("bfloat16 gradient: {} from float32, and its meta-test part {}".format(*errors))


def main():
    dense = training_images(benchmark("sha"))
    float32_gradient(dense)
    bfloat16_gradient(dense)


if __name__ == "__main__":
    main()
