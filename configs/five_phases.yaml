# Bandit algorithms with and without forgetting, where one mean changes every 1,000 steps.
title: Five phases of 1,000 steps
environments:
  five phases:
    phases:
      - reward: [0.3, 0.5, 0.9]
      - reward: [0.3, 0.2, 0.9]
      - reward: [0.3, 0.2, 0.1]
      - reward: [0.7, 0.2, 0.1]
      - reward: [0.7, 0.5, 0.1]
    switching: {at: [1000, 2000, 3000, 4000]}
automata:
  KL-UCB: {scheme: kl_ucb}
  SW-KL-UCB: {scheme: sw_kl_ucb, window: 206}
  Thompson: {scheme: thompson}
  Discounted Thompson: {scheme: d_thompson, gamma: 0.95}
trials: 1000
steps: 5000
record: 250
plot: {kinds: [curves], metrics: [regret, p_best]}
