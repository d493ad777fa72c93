# Every setting of the pipeline. The tables' rows override them in experiments.yaml.

profile: demo # demo (generated scenes), fast (real data, CPU) or paper (real data, GPU)
seeds: [0] # one run per seed; spreads and intervals need three

data:
  root: data/raw # holds ShanghaiTech, UCF-QNRF and NWPU-Crowd; every file in it is hashed
  long_side: 1920 # those datasets' images are scaled down to this
  fit_shanghaitech: null # [1024, 768] scales its images, up too, to fit that, as the C-3 Framework does
  megapixels: 2.0 # your own images are scaled down to this area
  own: {} # your datasets, as in  market: {path: /photos/market, role: source}; or target, or backgrounds

density:
  kernel: 15 # side of each head's Gaussian, in pixels
  sigma: 4.0
  scale: 1000.0 # densities are multiplied by this for training

method: dgcc # what the stages from `cluster` to `evaluate` train; one of `methods`

# `file` is in pipeline/methods. `gradient` joins the K crops' gradients: meta (leave-one-out
# meta-learning over sub-domains), agree (Agr-Sum over sub-domains) or mean (no sub-domains).
methods:
  dgcc: {file: dgcc, gradient: meta}
  dgcc-plus: {file: dgcc, gradient: meta, profile: fast} # ours+; its recipe is in that profile
  robust: {file: dgcc, gradient: mean, profile: fast} # the shipped model's recipe, likewise
  bl:
    file: bl
    gradient: mean
    options:
      sigma: 8 # pixels
      background: 0.15 # the background's distance from a head, as a share of the short side
  dm-count:
    file: dm_count
    gradient: mean
    options:
      transport: 0.1 # weight of the optimal-transport loss
      variation: 0.01 # weight of the total-variation loss
      entropy: 10 # Sinkhorn's regularisation, in squared pixels
      rounds: 100 # Sinkhorn's iterations
  sasnet:
    file: sasnet
    gradient: mean
    options:
      patch: 32 # side of the squares that each choose their scale, in pixels
      confidence: 10 # weight of the confidence loss
      hard: 1 # extra weight of the pyramid's hard pixels
  man:
    file: man
    gradient: mean
    options:
      sigma: 8
      background: 0.15
      layers: 4 # of the transformer
      kept: 0.9 # share of the heads that the instance attention loss keeps
      regularisation: 1 # weight of the local attention regularisation
  dg-man:
    file: man
    gradient: agree
    options: {sigma: 8, background: 0.15, layers: 4, kept: 0.9, regularisation: 1}

model:
  branches: both # both, invariant (the DI branch alone) or none
  M: 1024 # vectors in the domain-invariant memory (DICM)
  N: 256 # vectors in each sub-domain's memory (DSCM)

loss:
  rec: 0.1 # weight of L_rec
  orth: 0.01 # weight of L_orth
  S: 2.0 # percentage of regions that count twice in L_rec; 0 turns HRR off

dsdd:
  K: null # sub-domains for every source; null takes them from K_by_source
  K_by_source: {sha: 4, shb: 3, sha+shb: 4, qnrf: 8, other: 4}
  E: 1 # epochs between divisions; null divides once, before training
  feature: z # z, f, f_tilde, z_tilde or image; image where the model lacks that branch
  method: kmeans # kmeans, gmm, spectral or random
  thumbnail: 224 # side of the copy that describes an image
  dimensions: 256 # most dimensions kept by PCA

selection:
  rule: validation # validation, or source_test as in the paper
  fraction: 0.1 # share of the source's training images held out for validation

shorten: # for a trial: these replace every method's schedule
  epochs: null
  iterations: null

sweep:
  tables: null # names from experiments.yaml to train for, as in [table3]; null for all
  row_seeds: null # rows other than ours and ours+ use this many of `seeds`; null for all
  sources: null # of the main runs, as in [sha+shb]; null for all at hand

compute: # none of these retrains anything
  device: auto # auto, cuda, mps or cpu
  workers: null # runs at once; null fills the cores or GPUs
  launcher: local # local or slurm
  partition: null # Slurm partition; null for the cluster's default
  encoder_folder: null # folder with the encoder's model.safetensors; null downloads it once

profiles:
  demo:
    scenes: {train: 40, test: 24} # generated images per domain
    encoder: {name: dinov2-s, taps: [3, 6, 9], tile: 392}
    network: {width: 32, channels: 16, dropout: 0.1, scaled_logits: true, gain: 6.0, output: softplus}
    train:
      epochs: 6
      iterations: 15
      crop: 112
      batch: 1
      over_heads: 0.25
      over_gaps: 0.15
      shots: 0
      from_shots: 0.0
      jitter: false
      optimizer: adamw
      schedule: cosine
      lr: 0.004
      inner_lr: 0.00002
      weight_decay: 0.05
      clip: true
      density_loss: squared
      density_weight: 64.0
      precision: float32
      validate_from: 4
      validate_every: 2
    methods:
      man: {options: {layers: 1}}
      dg-man: {options: {layers: 1}}
    resources: {threads: 1, gpus: 0, memory_gb: 2, minutes: 10}

  fast:
    encoder:
      name: dinov2-s # frozen; its features are cached
      revision: null # a commit of its weights on the hub; null for the pinned one
      taps: [3, 6, 9] # blocks whose outputs are joined
      tile: 392 # longest side that the encoder sees at once, in pixels
      tune_from: null # these three are for timm's models, as in `robust` below
      scale: 1.0
      cell: 8
    network: {width: 64, channels: 32, dropout: 0.1, scaled_logits: true, gain: 6.0, output: softplus}
    train:
      epochs: 15
      iterations: 60
      crop: 168
      batch: 1
      over_heads: 0.25
      over_gaps: 0.15
      shots: 0
      from_shots: 0.0
      jitter: false
      optimizer: adamw
      schedule: cosine
      lr: 0.002
      encoder_lr: 1.0
      layer_decay: 1.0
      inner_lr: 0.00002
      weight_decay: 0.05
      clip: true
      density_loss: squared
      density_weight: 64.0
      precision: float32
      validate_from: 11
      validate_every: 2
    methods:
      dgcc-plus:
        network: {width: 128}
        train:
          iterations: 240
          batch: 2
          shots: 5
          from_shots: 0.6
          density_loss: transport
          density_weight: 100.0
          validate_from: 15
      robust:
        K: 1
        model: {branches: none}
        network: {width: 48}
        encoder: # any name but dinov2-s and the VGGs' is one of timm's models
          name: convnext_tiny.fb_in22k
          taps: [1, 2, 3] # stages, or a transformer's blocks
          tile: null # what a transformer sees at once, in pixels; null for a convolutional encoder
          tune_from: 2 # the first block or stage that learns; null freezes all
          scale: 1.0 # images are enlarged this much for the encoder
          cell: 8 # side of an output cell, in the image's pixels
        train:
          epochs: 9
          settling: 0.33
          iterations: 350
          crop: 224
          batch: 8
          over_heads: 0.4
          zoom: [0.25, 5] # least and most; zooms near 1 are the likeliest
          toning: 0.4 # brightness, contrast and saturation change by up to e to this power
          degraded: 0.25 # share of crops that lose resolution and become a poor JPEG
          pasted: 0.15 # share that are a few people pasted onto emptier ground
          backgrounds: 0.2 # share from datasets with that role, the hardest most often
          lr: 0.0015
          encoder_lr: 0.12 # the last stage's learning rate, as a share of lr
          layer_decay: 0.6 # each earlier stage's, as a share of the next one's
          density_loss: poisson
          density_weight: 1.0
          validate_from: 9
      # These were chosen on SHB's validation split.
      bl: {train: {lr: 0.0007}}
      dm-count: {options: {entropy: 40}}
      man: {options: {layers: 1}}
      dg-man: {options: {layers: 1}, train: {over_heads: 0.75}}
    resources: {threads: 1, gpus: 0, memory_gb: 4, minutes: 30}

  paper:
    encoder: {name: vgg16} # fine-tuned
    network:
      width: 128 # channels of the decoder's last block
      channels: 256 # C, the size of f, z and each memory vector
      dropout: 0.5 # channel dropout in the DI and DS units
      scaled_logits: false # divide the dot products of Eq. 1 and 2 by the root of C
      gain: 1.0 # multiplies the initial weights of the estimator on f̃
      output: relu # relu, abs or softplus
    train:
      epochs: 150
      settling: 0.0 # share of them that end the run: the schedule anew, at half the rates and without over_heads
      iterations: 100 # per epoch; null for one crop of each image
      crop: 320 # pixels
      batch: 1 # crops per sub-domain and iteration
      over_heads: 0.0 # share of crops placed over a random head, which favours dense regions
      over_gaps: 0.0 # share of crops placed where there are few heads, which teaches the background
      shots: 0 # frozen encoders: zoomed and recoloured tiles that are cached for each training image
      from_shots: 0.0 # share of crops taken from those
      jitter: true # colour jitter and greyscale in the meta-train view
      optimizer: adam # adam (coupled weight decay) or adamw
      schedule: constant # constant or cosine; it scales both learning rates
      lr: 0.00001
      inner_lr: 0.00001 # the meta-train step
      weight_decay: 0.0001
      clip: false # limit each pass's gradient to the running mean of their norms
      density_loss: squared # L_den: squared, poisson, or, except on a VGG, transport
      density_weight: 1.0 # weight of L_den
      precision: tf32 # of features, training and scoring: float32, tf32 (on a GPU; float32 on a CPU), bfloat16, or auto for bfloat16 where the hardware has it
      validate_from: 1 # the first epoch that may be chosen
      validate_every: 1
    methods: # where a method's published recipe differs; a value in `train` or `network` may go by source
      bl:
        K: 1
        encoder: {name: vgg19}
        network: {output: abs}
        train: {epochs: 1000, iterations: null, crop: {sha: 256, other: 512}, lr: {sha: 0.000001, other: 0.00001}, jitter: false, validate_from: 600, validate_every: 5}
      dm-count:
        K: 1
        encoder: {name: vgg19}
        train: {epochs: 1000, iterations: null, crop: {sha: 256, other: 512}, batch: 10, jitter: false, validate_from: 50, validate_every: 5}
      sasnet:
        K: 1
        encoder: {name: vgg16-bn}
        train: {epochs: 1000, iterations: null, crop: 128, batch: 16, jitter: false, validate_every: 5}
      man:
        K: 1
        encoder: {name: vgg19}
        train: {epochs: 1200, iterations: null, crop: {sha: 256, other: 512}, jitter: false, lr: 0.000005, weight_decay: 0.00001, validate_from: 600, validate_every: 5}
      dg-man:
        encoder: {name: vgg19}
        train: {epochs: 1200, iterations: null, crop: {sha: 256, other: 512}, jitter: false, lr: 0.000005, weight_decay: 0.00001, validate_from: 600, validate_every: 5}
    resources: # for one run; all but threads are requests to Slurm
      threads: null # null for every core
      gpus: 1
      memory_gb: 16
      minutes: 720 # a run that needs longer is queued again and resumes
