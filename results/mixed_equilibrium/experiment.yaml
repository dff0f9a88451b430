title: A game with only a mixed equilibrium
environments:
  mixed:
    kind: game
    payoffs:
    - - [0.2, 0.6]
      - [0.4, 0.5]
    - - [0.4, 0.25]
      - [0.3, 0.6]
automata:
  L_R-I: {scheme: l_ri, a: 0.001, label: 'L$_{R-I}$'}
  Barrier: {scheme: barrier_l_ri, a: 0.001, p_min: 0.01, label: 'L$_{R-I}$ with barriers'}
  L_R-P: {scheme: l_rp, a: 0.001, b: 1.0e-05, label: 'L$_{R-\epsilon P}$'}
trials: 200
steps: 300000
record: 300
measures: [p]
plot:
  kinds: [curves, portrait]
  metrics: [p]
seed: 1
