title: 'CB5: five teachers'
environments:
  CB5:
    penalty:
    - [0.55, 0.29, 0.38, 0.76, 0.91]
    - [0.26, 0.15, 0.63, 0.59, 0.86]
    - [0.94, 0.21, 0.66, 0.48, 0.38]
    - [0.77, 0.26, 0.48, 0.3, 0.61]
    - [0.39, 0.12, 0.87, 0.56, 0.47]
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
