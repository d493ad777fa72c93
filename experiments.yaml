# What the tables compare. A variant is a few overrides of params.yaml, and they beat `-S`.
# Its method is dgcc unless it names another.
# Variants that come to the same settings share one run.

variants:
  ours: {}
  ours+: {method: dgcc-plus}
  bl: {method: bl}
  dm-count: {method: dm-count}
  sasnet: {method: sasnet}
  man: {method: man}
  dg-man: {method: dg-man}
  baseline: {model.branches: none, methods.dgcc.gradient: mean}
  mldg: {model.branches: none}
  di-branch: {model.branches: invariant}
  no-rec: {loss.rec: 0}
  no-orth: {loss.orth: 0}
  no-rec-no-orth: {loss.rec: 0, loss.orth: 0}
  no-hrr: {loss.S: 0}
  ssdd: {dsdd.E: null, dsdd.feature: image}
  random: {dsdd.method: random}
  K2: {dsdd.K: 2}
  K3: {dsdd.K: 3}
  K4: {dsdd.K: 4}
  K5: {dsdd.K: 5}
  E1: {dsdd.E: 1}
  E2: {dsdd.E: 2}
  E3: {dsdd.E: 3}
  E5: {dsdd.E: 5}
  on-f: {dsdd.feature: f}
  on-f-tilde: {dsdd.feature: f_tilde}
  on-z-tilde: {dsdd.feature: z_tilde}
  M1024-N256: {model.M: 1024, model.N: 256}
  M256-N256: {model.M: 256, model.N: 256}
  M512-N256: {model.M: 512, model.N: 256}
  M2048-N256: {model.M: 2048, model.N: 256}
  M1024-N128: {model.M: 1024, model.N: 128}
  M1024-N512: {model.M: 1024, model.N: 512}
  M1024-N1024: {model.M: 1024, model.N: 1024}
  S1: {loss.S: 1}
  S2: {loss.S: 2}
  S5: {loss.S: 5}
  S10: {loss.S: 10}
  kmeans-K2: {dsdd.method: kmeans, dsdd.K: 2}
  kmeans-K3: {dsdd.method: kmeans, dsdd.K: 3}
  kmeans-K4: {dsdd.method: kmeans, dsdd.K: 4}
  kmeans-K5: {dsdd.method: kmeans, dsdd.K: 5}
  gmm-K2: {dsdd.method: gmm, dsdd.K: 2}
  gmm-K3: {dsdd.method: gmm, dsdd.K: 3}
  gmm-K4: {dsdd.method: gmm, dsdd.K: 4}
  gmm-K5: {dsdd.method: gmm, dsdd.K: 5}
  spectral-K2: {dsdd.method: spectral, dsdd.K: 2}
  spectral-K3: {dsdd.method: spectral, dsdd.K: 3}
  spectral-K4: {dsdd.method: spectral, dsdd.K: 4}
  spectral-K5: {dsdd.method: spectral, dsdd.K: 5}
  plus-baseline: {method: dgcc-plus, model.branches: none, methods.dgcc-plus.gradient: mean}

# `pairs` gives each source's targets, and `rows` each label's variant. A row without a
# variant shows its published figures alone; those are matched by table and label.
# Rows whose method belongs to another profile are left out, as is a table with such a reference.
# So is a table whose labels would be false under a value that its `unless` lists.
tables:
  table1:
    title: Comparison with other methods
    pairs: &both {sha: [shb, qnrf], shb: [sha, qnrf]}
    ablation: false
    rows:
      MCNN: null
      DSSINet: null
      BL: bl
      DMCount: dm-count
      D2CNet: null
      SASNet: sasnet
      MAN: man
      DG-MAN: dg-man
      Ours: ours
      Ours+: ours+
      Cycle GAN: null
      SE Cycle GAN: null
      SE+FD: null
      RBT: null
      C2MoT: null
      MPCount: null
  table2:
    title: More sources and targets
    pairs: {sha: [nwpu], shb: [nwpu], sha+shb: [nwpu], qnrf: [sha, shb]}
    ablation: false
    rows:
      DMCount: dm-count
      SASNet: sasnet
      MAN: man
      Ours: ours
  table3:
    title: What each component adds
    pairs: *both
    unless: &reduced
      model.branches: [invariant, none]
      methods.dgcc.gradient: [agree, mean]
      dsdd.method: [random]
    rows:
      Baseline: baseline
      +MLDG: mldg
      +DI-B: di-branch
      +DS-B (Ours): ours
      w/o Lrec: no-rec
      w/o Lorth: no-orth
      w/o HRR: no-hrr
      w/ SSDD: ssdd
      w/ random sub-domains: random
  table4:
    title: Number of sub-domains K, and epochs between divisions E
    unless: *reduced
    pairs: *both
    metrics: [mae]
    rows: {K=2: K2, K=3: K3, K=4: K4, K=5: K5, E=1: E1, E=2: E2, E=3: E3, E=5: E5}
  table5:
    title: The feature that sub-domains are found in
    unless: *reduced
    pairs: *both
    rows:
      Ours: ours
      DSDD w/ f: on-f
      DSDD w/ f~: on-f-tilde
      DSDD w/ avg z~: on-z-tilde
  table6:
    title: Memory sizes (M, N)
    unless: *reduced
    pairs: *both
    rows:
      (1024, 256): M1024-N256
      (256, 256): M256-N256
      (512, 256): M512-N256
      (2048, 256): M2048-N256
      (1024, 128): M1024-N128
      (1024, 512): M1024-N512
      (1024, 1024): M1024-N1024
  table7:
    title: What the parts of Ours+ add
    unless: *reduced
    pairs: *both
    reference: ours+
    rows:
      Ours+: ours+
      w/o DGCC: plus-baseline
      w/o all additions (Ours): ours
  seen:
    title: Each method on its source's own test split
    pairs: {sha: [sha], shb: [shb]}
    ablation: false
    rows: {BL: bl, DMCount: dm-count, SASNet: sasnet, MAN: man, DG-MAN: dg-man, Ours: ours, Ours+: ours+}
  figure3a:
    title: Share S of hard regions
    unless: *reduced
    pairs: &first {sha: [shb, qnrf]}
    rows: {w/o HRR: no-hrr, S=1%: S1, S=2%: S2, S=5%: S5, S=10%: S10}
  figure3b:
    title: Clustering methods
    unless: *reduced
    pairs: *first
    rows:
      K-means, K=2: kmeans-K2
      K-means, K=3: kmeans-K3
      K-means, K=4: kmeans-K4
      K-means, K=5: kmeans-K5
      Gaussian mixture, K=2: gmm-K2
      Gaussian mixture, K=3: gmm-K3
      Gaussian mixture, K=4: gmm-K4
      Gaussian mixture, K=5: gmm-K5
      Spectral, K=2: spectral-K2
      Spectral, K=3: spectral-K3
      Spectral, K=4: spectral-K4
      Spectral, K=5: spectral-K5
  figure4:
    title: With and without Lrec and Lorth
    unless: *reduced
    pairs: {shb: [sha, qnrf]}
    embed: true
    rows: {Ours: ours, w/o Lrec and Lorth: no-rec-no-orth}

# The paper's claims. docs/reports.md says how each kind is judged.
claims:
  - text: Each addition in Table 3 lowers the error, and each removal raises it, Lrec's most from SHB.
    orders:
      - {better: [mldg], than: [baseline]}
      - {better: [di-branch], than: [mldg]}
      - {better: [ours], than: [di-branch, no-rec, no-orth, no-hrr]}
      - {better: [no-orth, no-hrr], than: [no-rec], source: shb}
  - text: Dynamic division beats static, and E = 1 is best.
    orders:
      - {better: [ours], than: [ssdd]}
      - {better: [E1], than: [E2, E3, E5]}
  - text: The best K is 4 for SHA and 3 for SHB.
    orders:
      - {better: [K4], than: [K2, K3, K5], source: sha}
      - {better: [K3], than: [K2, K4, K5], source: shb}
  - text: Clustering on z beats f, f̃ and averaged z̃.
    orders:
      - {better: [ours], than: [on-f, on-f-tilde, on-z-tilde]}
  - text: (1024, 256) is the best memory size.
    orders:
      - better: [M1024-N256]
        than: [M256-N256, M512-N256, M2048-N256, M1024-N128, M1024-N512, M1024-N1024]
  - text: Every S from 1 to 10 % beats no HRR, and 2 % is best.
    orders:
      - {better: [S1, S2, S5, S10], than: [no-hrr]}
      - {better: [S2], than: [S1, S5, S10]}
  - text: K-means is slightly better than the other two clusterings, and all three are best at K = 4.
    orders:
      - {better: [kmeans-K4], than: [gmm-K4, spectral-K4, kmeans-K2, kmeans-K3, kmeans-K5]}
      - {better: [gmm-K4], than: [gmm-K2, gmm-K3, gmm-K5]}
      - {better: [spectral-K4], than: [spectral-K2, spectral-K3, spectral-K5]}
  - text: f̃ and the sub-domains' z̃ separate, but not when Lrec and Lorth are both off.
    separates: {ours: true, no-rec-no-orth: false}
  - text: The method beats the non-adapting methods of Table 1.
    leads: table1
