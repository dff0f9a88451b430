title: Convergence in E1 to E5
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
  L_R-I:
    scheme: l_ri
    a: [0.05, 0.02, 0.01, 0.005]
    label: L$_{R-I}$
  DP_RI:
    scheme: dp_ri
    resolution: [30, 100, 300, 1000]
    label: DP$_{RI}$
  DGPA:
    scheme: dgpa
    resolution: [3, 10, 33, 100]
  SE_RI:
    scheme: se_ri
    resolution: [3, 16, 50, 150]
    gamma: 8
    label: SE$_{RI}$
  HDPA:
    scheme: hdpa
    resolution: [30, 100, 300, 1000]
trials: 4000
steps: 200000
until: 0.999
record: 40
plot:
  kinds: [curves, speed_accuracy]
  metrics: [p_best]
seed: 1
