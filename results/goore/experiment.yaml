title: The Goore game
environments:
  five players:
    kind: goore
    players: 5
    reward: [0, 0.2, 0.4, 0.9, 0.4, 0.2]
automata:
  Tsetlin:
    scheme: tsetlin
    depth: [1, 2, 3]
  L_R-I: {scheme: l_ri, a: 0.05, label: 'L$_{R-I}$'}
trials: 2000
steps: 1000
record: 200
plot:
  kinds: [curves, endings]
  order: [L_R-I]
seed: 1
