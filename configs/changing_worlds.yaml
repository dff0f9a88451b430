# Environments that are drawn at random, that drift, and that react to the automaton.
title: Beyond fixed tables
environments:
  Random: {kind: random, actions: 10, low: 0.1, high: 0.9}
  Drift: {kind: drift, reward: [0.7, 0.5, 0.3], sd: 0.01}
  Model A: {kind: model_a, penalty: [0.2, 0.5, 0.7], theta: 0.01, phi: 0.005}
  Model B: {kind: model_b, penalty: [0.3, 0.6, 0.9]}
automata:
  L_R-I: {scheme: l_ri, a: 0.05, label: "L$_{R-I}$"}
  L_R-P: {scheme: l_rp, a: 0.1, b: 0.01, label: "L$_{R-P}$"}
trials: 1000
steps: 2000
record: 200
measures: [entropy]
plot: {kinds: [curves], metrics: [expected_reward]}
