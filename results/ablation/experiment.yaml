title: SELA with alpha = 0
environments:
  δ = 0.1:
    reward: [0.7, 0.45, 0.4, 0.35, 0.3]
    noise:
      variance: [0.01, 0.25]
      cut: 0.3
    switching: {probability: 0.1}
  δ = 0.01:
    reward: [0.7, 0.45, 0.4, 0.35, 0.3]
    noise:
      variance: [0.01, 0.25]
      cut: 0.3
    switching: {probability: 0.01}
automata:
  SELA, α = 0:
    scheme: sela
    alpha: 0
    window:
      tune: [1, 20]
    resolution:
      tune: [1, 100]
    s_max: 0
trials: 200
steps: 100000
record: 100
tuning: {trials: 8, generations: 8}
plot:
  metrics: [expected_reward]
seed: 1
