# check -> density -> features -> cluster -> train -> evaluate -> ablate -> figures -> tables
#
# Each stage serves every dataset or source at hand, and hands its results on in data/<profile>.
# data/store is a cache beside them, of what can be rebuilt: features, checkpoints and runs.

stages:
  check:
    cmd: python -m stages.check
    deps: [stages/check.py, pipeline, experiments.yaml]
    params:
      - params.yaml:
    outs:
      - data/${profile}/inputs/checked.txt: {persist: true} # so that its messages always show

  watch:
    foreach: ${data.own}
    do:
      cmd: python -m stages.watch data/${profile}/inputs/${key}.stamp
      deps: [stages/watch.py, "data/${profile}/inputs/checked.txt", "${item.path}"]
      outs:
        - data/${profile}/inputs/${key}.stamp

  density:
    cmd: python -m stages.density
    deps: [
      stages/density.py, pipeline/runs/project.py, pipeline/datasets, pipeline/images,
      pipeline/config, pipeline/support, pipeline/recipe.py,
      "data/${profile}/inputs", "${data.root}",
    ]
    params: [data, density.kernel, density.sigma, profiles.demo.scenes]
    outs:
      # `persist` keeps this stage out of the run cache: under `--temp`, DVC cannot see data/raw.
      - data/${profile}/datasets: {persist: true}
      - data/${profile}/density

  features:
    cmd: python -m stages.features
    deps: [
      stages/features.py, pipeline/runs, pipeline/training, pipeline/model, pipeline/datasets,
      pipeline/images, pipeline/config, pipeline/support, pipeline/recipe.py,
      "data/${profile}/datasets",
    ]
    params: [method, dsdd.thumbnail, "profiles.${profile}"]
    outs:
      - data/${profile}/features.json

  cluster:
    cmd: python -m stages.cluster
    deps: [
      stages/cluster.py, pipeline/runs, pipeline/training, pipeline/methods, pipeline/model,
      pipeline/datasets, pipeline/images, pipeline/config, pipeline/support, pipeline/recipe.py,
      "data/${profile}/datasets", "data/${profile}/density", "data/${profile}/features.json",
      reports/imported,
    ]
    params: &training [
      seeds, data.megapixels, density, model, loss, method, methods, dsdd, selection, shorten,
      sweep.sources, "profiles.${profile}",
    ]
    outs:
      - data/${profile}/clusters

  train:
    cmd: python -m stages.train
    deps: [
      stages/train.py, pipeline/runs, pipeline/training, pipeline/methods, pipeline/model,
      pipeline/datasets, pipeline/images, pipeline/config, pipeline/support, pipeline/recipe.py,
      "data/${profile}/datasets", "data/${profile}/density", "data/${profile}/clusters",
    ]
    params: *training
    outs:
      - data/${profile}/models
      - data/${profile}/histories

  evaluate:
    cmd: python -m stages.evaluate
    deps: [
      stages/evaluate.py, pipeline,
      "data/${profile}/datasets", "data/${profile}/models", "data/${profile}/histories",
    ]
    params: *training
    outs:
      - data/${profile}/predictions.csv.gz
      - data/${profile}/evaluation
    metrics:
      - data/${profile}/metrics.json

  ablate:
    cmd: python -m stages.ablate
    deps: [
      stages/ablate.py, pipeline, experiments.yaml, reports/imported,
      "data/${profile}/datasets", "data/${profile}/density", "data/${profile}/clusters",
      "data/${profile}/models", "data/${profile}/histories", "data/${profile}/evaluation",
    ]
    params:
      - params.yaml:
    outs:
      - data/${profile}/results

  figures:
    cmd: python -m stages.figures
    deps: [
      stages/figures.py, pipeline,
      "data/${profile}/datasets", "data/${profile}/clusters", "data/${profile}/models",
      "data/${profile}/histories", "data/${profile}/results",
    ]
    params: *training
    outs:
      - data/${profile}/figures

  tables:
    cmd: python -m stages.tables
    deps: [
      stages/tables.py, pipeline,
      "data/${profile}/results", "data/${profile}/figures", "data/${profile}/evaluation",
      "data/${profile}/metrics.json",
    ]
    outs: # git holds this folder, but for Figures 5 and 6, which show dataset images
      - reports/${profile}: {cache: false, persist: true}

plots:
  - data/${profile}/evaluation/curves/loss: {x: epoch, y: total, y_label: training loss}
  - data/${profile}/evaluation/curves/validation: {x: epoch, y: validation_mae, y_label: validation MAE}
