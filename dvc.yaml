# check -> density -> features -> cluster -> train -> evaluate -> ablate -> tables, figures
#
# Each stage serves every dataset or source at hand. Large results live in data/store, named by a
# hash of what made them, so a stage that reruns computes only what is new.

stages:
  check:
    cmd: python -m stages.check
    deps:
      - stages/check.py
      - experiments.yaml
      - pipeline/config/experiments.py
      - pipeline/recipe.py
      - pipeline/config/settings.py
    params:
      - params.yaml:
    outs:
      - data/${profile}/inputs/checked.txt

  watch:
    foreach: ${data.own}
    do:
      cmd: python -m stages.watch ${key}
      deps:
        - data/${profile}/inputs/checked.txt
        - ${item.path}
      outs:
        - data/${profile}/inputs/${key}.stamp

  density:
    cmd: python -m stages.density
    deps:
      - stages/density.py
      - pipeline/datasets
      - data/${profile}/inputs
      - ${data.root}
    params:
      - data
      - density.kernel
      - density.sigma
      - profiles.demo.scenes
    outs:
      # `persist` keeps this stage out of the run cache: under `--temp`, DVC cannot see data/raw.
      - data/${profile}/catalog.json: {persist: true}
      - data/${profile}/density.json

  features:
    cmd: python -m stages.features
    deps:
      - stages/features.py
      - pipeline/datasets
      - pipeline/model/vit.py
      - pipeline/model/preprocess.py
      - data/${profile}/catalog.json
    params:
      - dsdd.thumbnail
      - profiles.${profile}.encoder
    outs:
      - data/${profile}/features.json

  cluster:
    cmd: python -m stages.cluster
    deps:
      - stages/cluster.py
      - pipeline/methods
      - pipeline/model
      - pipeline/training
      - pipeline/runs
      - pipeline/recipe.py
      - data/${profile}/density.json
      - data/${profile}/features.json
    params: &training
      - seeds
      - density
      - model
      - loss
      - method
      - methods
      - dsdd
      - selection
      - shorten
      - profiles.${profile}
    outs:
      - data/${profile}/clusters.json

  train:
    cmd: python -m stages.train
    deps:
      - stages/train.py
      - pipeline/runs
      - pipeline/model/file.py
      - data/${profile}/clusters.json
    params: *training
    outs:
      - data/${profile}/models

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - stages/evaluate.py
      - pipeline/runs
      - pipeline/reporting/metrics.py
      - pipeline/reporting/tracking.py
      - data/${profile}/catalog.json
      - data/${profile}/clusters.json
      - data/${profile}/models
    outs:
      - data/${profile}/predictions.csv.gz
      - reports/${profile}/curves: {cache: false}
    metrics:
      - reports/${profile}/metrics.json: {cache: false}

  ablate:
    cmd: python -m stages.ablate
    deps:
      - stages/ablate.py
      - experiments.yaml
      - pipeline/methods
      - pipeline/runs
      - pipeline/reporting/record.py
      - data/${profile}/catalog.json
      - data/${profile}/clusters.json
      - data/${profile}/predictions.csv.gz
    params:
      - params.yaml:
    outs: # kept until the new ones are complete
      - reports/${profile}/predictions.csv.gz: {cache: false, persist: true}
      - reports/${profile}/record.json: {cache: false, persist: true}

  tables:
    cmd: python -m stages.tables
    deps:
      - stages/tables.py
      - pipeline/reporting
      - pipeline/reporting/metrics.py
      - pipeline/support/text.py
      - reports/${profile}/predictions.csv.gz
      - reports/${profile}/record.json
    outs:
      - reports/${profile}/README.md: {cache: false}
      - reports/${profile}/claims.md: {cache: false}
      - reports/${profile}/table1.md: {cache: false}
      - reports/${profile}/table2.md: {cache: false}
      - reports/${profile}/table3.md: {cache: false}
      - reports/${profile}/table4.md: {cache: false}
      - reports/${profile}/table5.md: {cache: false}
      - reports/${profile}/table6.md: {cache: false}
      - reports/${profile}/csv: {cache: false}
      - reports/${profile}/latex: {cache: false}

  figures:
    cmd: python -m stages.figures
    deps:
      - stages/figures.py
      - pipeline/reporting
      - pipeline/runs
      - reports/${profile}/predictions.csv.gz
      - reports/${profile}/record.json
    outs:
      - reports/${profile}/figure3.png: {cache: false}
      - reports/${profile}/figure4.png: {cache: false}
      - reports/${profile}/curves.png: {cache: false}
      - reports/${profile}/counts.png: {cache: false}
      - reports/${profile}/subdomains.png: {cache: false}
      - reports/${profile}/figure5.png # these two show dataset images, so git ignores them
      - reports/${profile}/figure6.png

plots:
  - reports/${profile}/curves/loss: {x: epoch, y: total, y_label: training loss}
  - reports/${profile}/curves/validation: {x: epoch, y: validation_mae, y_label: validation MAE}
