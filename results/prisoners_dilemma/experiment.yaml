title: The prisoner's dilemma
environments:
  dilemma:
    kind: game
    actions: [cooperate, defect]
    payoffs:
    - - [3, 0]
      - [5, 1]
    - - [3, 5]
      - [0, 1]
    scale: [0, 5]
automata:
  L_R-I: {scheme: l_ri, a: 0.05, label: 'L$_{R-I}$'}
trials: 1000
steps: 400
measures: [p]
plot:
  kinds: [curves, portrait]
  metrics: ['p[cooperate]', expected_reward]
seed: 1
