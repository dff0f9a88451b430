title: SELA in a stationary environment
environments:
  Low noise:
    reward: [0.7, 0.45, 0.4, 0.35, 0.3]
    noise: {variance: 0.01, cut: 0.3}
  High noise:
    reward: [0.7, 0.45, 0.4, 0.35, 0.3]
    noise: {variance: 0.25, cut: 0.3}
automata:
  SELA: {scheme: sela, alpha: 0.01, window: 2, resolution: 500, s_max: 1}
trials: 100000
steps: 300
plot:
  kinds: [curves]
  metrics: [expected_reward, p_best]
seed: 1
