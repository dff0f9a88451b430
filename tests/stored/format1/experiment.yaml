title: Format 1
environments:
  é:
    reward: [0.8, 0.4]
    actions: [left, right]
    noise: {variance: 0.01}
automata:
  =swept:
    scheme: l_ri
    a: [0.1, 0.3]
  tuned:
    scheme: dp_ri
    resolution:
      tune: [1, 20]
trials: 4
steps: 60
until: 0.95
tuning: {accuracy: 0.9}
seed: 1
