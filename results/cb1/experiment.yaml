title: 'CB1: one teacher'
environments:
  CB1:
    penalty:
    - [0.55, 0.29, 0.38, 0.76, 0.91]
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
    fig4:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 4: W(k) in the CB cases of Table II'
      metrics: [total_penalty]
    fig5:
      title: 'Ansari and Papavassilopoulos (1999), Fig. 5: the CB cases of Table II'
      metrics: [p_best]
