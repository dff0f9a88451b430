title: 'CA1: one teacher'
environments:
  CA1:
    penalty:
    - [0.27, 0.65, 0.88, 0.57, 0.46]
automata:
  MIMO: {scheme: mimo, lambda: 0.04}
  GL_R-I: {scheme: gae, lambda: 0.04, label: 'GL$_{R-I}$'}
trials: 100
steps: 500
seed: 1
plot:
  group: ansari
  smooth: 5
  figures:
    fig2:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 2: W(k) in the CA cases of Table I'
      metrics: [total_penalty]
    fig3:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 3: the CA cases of Table I'
      metrics: [p_best]
