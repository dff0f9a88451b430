title: 'CA5: five teachers'
environments:
  CA5:
    penalty:
    - [0.27, 0.65, 0.88, 0.57, 0.46]
    - [0.35, 0.58, 0.29, 0.87, 0.77]
    - [0.12, 0.75, 0.69, 0.38, 0.65]
    - [0.52, 0.46, 0.75, 0.78, 0.39]
    - [0.18, 0.32, 0.83, 0.65, 0.78]
automata:
  MIMO: {scheme: mimo, lambda: 0.04}
  GL_R-I: {scheme: gae, lambda: 0.04, label: 'GL$_{R-I}$'}
trials: 100
steps: 500
seed: 1
plot:
  group: ansari
  smooth: 5
  kinds: [curves]
  metrics: [total_penalty, p_best]
  figures:
    fig2:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 2: W(k) in the CA cases of Table I'
      metrics: [total_penalty]
    fig3:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 3: the CA cases of Table I'
      metrics: [p_best]
