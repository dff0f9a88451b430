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
    resolution:
      tune: [1, 10000]
    label: DP$_{RI}$
  DGPA:
    scheme: dgpa
    resolution:
      tune: [1, 10000]
  SE_RI:
    scheme: se_ri
    resolution:
      tune: [1, 10000]
    gamma:
      tune: [2, 32]
    label: SE$_{RI}$
  LELA:
    scheme: lela
    resolution:
      tune: [1, 10000]
  DBPA:
    scheme: dbpa
    resolution:
      tune: [1, 10000]
  PFLA: {scheme: pfla}
until: 0.999
steps: 200000
trials: 1000
tuning: {no_errors_in: 750, repeats: 20}
record: 40
plot:
  kinds: [comparison, time_to_converge]
  order: [L_R-I, DP_RI, DGPA, SE_RI, HDPA, LELA, DBPA, PFLA]
seed: 1
