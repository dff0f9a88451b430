# SELA against bandits made for changing environments, all tuned, where Table I was measured.
title: SELA against bandits
environments:
  δ = 0.1:
    reward: &means [0.70, 0.45, 0.40, 0.35, 0.30]
    noise: {variance: [0.01, 0.25], cut: 0.3}
    switching: {probability: 0.1}
  δ = 0.01:
    reward: *means
    noise: {variance: [0.01, 0.25], cut: 0.3}
    switching: {probability: 0.01}
automata:
  SELA:
    scheme: sela
    alpha: {tune: [0.0001, 1]}
    window: {tune: [1, 20]}
    resolution: {tune: [1, 100]}
    s_max: {tune: [0.01, 2]}
  SW-UCB:
    scheme: sw_ucb
    window: {tune: [2, 1000]}
    xi: {tune: [0.0001, 4]}
  D-UCB:
    scheme: d_ucb
    gamma: {tune: [0.01, 0.999]}
    xi: {tune: [1e-7, 4]}
  D-Thompson:
    scheme: d_thompson
    gamma: {tune: [0.3, 0.999]}
trials: 400
steps: 20000
record: 100
