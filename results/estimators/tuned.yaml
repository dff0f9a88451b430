# experiment.yaml, with each tuned parameter fixed at the value that was chosen.
title: Estimator schemes in E1 to E5
environments:
  E1:
    reward: [0.65, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1]
  E2:
    reward: [0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1]
  E3:
    reward: [0.55, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1]
  E4:
    reward: [0.7, 0.5, 0.3, 0.2, 0.4, 0.5, 0.4, 0.3, 0.5, 0.2]
  E5:
    reward: [0.1, 0.45, 0.84, 0.76, 0.2, 0.4, 0.6, 0.7, 0.5, 0.3]
automata:
  DP_RI:
    scheme: dp_ri
    resolution: {E1: 305, E2: 674, E3: 2359, E4: 211, E5: 919}
    label: DP$_{RI}$
  DGPA:
    scheme: dgpa
    resolution: {E1: 35, E2: 72, E3: 206, E4: 28, E5: 56}
  SE_RI:
    scheme: se_ri
    resolution: {E1: 17, E2: 37, E3: 108, E4: 12, E5: 39}
    gamma: {E1: 7.66, E2: 10.8, E3: 24.7, E4: 5.91, E5: 10.8}
    label: SE$_{RI}$
  LELA:
    scheme: lela
    resolution: {E1: 11, E2: 20, E3: 67, E4: 11, E5: 28}
  DBPA:
    scheme: dbpa
    resolution: {E1: 109, E2: 236, E3: 801, E4: 76, E5: 324}
  PFLA: {scheme: pfla}
until: 0.999
steps: 200000
trials: 1000
record: 40
plot:
  kinds: [comparison, time_to_converge]
  order: [L_R-I, DP_RI, DGPA, SE_RI, HDPA, LELA, DBPA, PFLA]
seed: 1
