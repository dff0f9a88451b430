title: Format 2
environments:
  dilemma:
    kind: game
    label: $D_2$
    payoffs:
    - - [3, 0]
      - [5, 1]
    - - [3, 5]
      - [0, 1]
    scale: [0, 5]
    actions:
    - [=keep, défect; now]
    - [keep, defect]
  é:
    kind: goore
    players: 2
    reward: [0.1, 0.3, 0.9]
automata:
  copies: {scheme: l_ri, a: 0.2, label: 'L$_{RI}$'}
  mixed:
    players:
    - scheme: l_ri
      a: [0.2, 0.4]
    - {scheme: dp_ri, resolution: 3}
measures: [p, entropy]
paths: 2
until: 0.95
trials: 4
steps: 60
record: 3
seed: 1
