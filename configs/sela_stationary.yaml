# Theorem 1 of Papadimitriou (1994): expected reward rises in a stationary environment.
# The theorem needs every probability inside (0, 1), so the resolution is well above 5.
title: SELA in a stationary environment
environments:
  Low noise:
    reward: &means [0.70, 0.45, 0.40, 0.35, 0.30]
    noise: {variance: 0.01, cut: 0.3}
  High noise:
    reward: *means
    noise: {variance: 0.25, cut: 0.3}
automata:
  SELA: {scheme: sela, alpha: 0.01, window: 2, resolution: 500, s_max: 1}
trials: 1e5
steps: 300
plot: {kinds: [curves], metrics: [expected_reward, p_best]}
