schema_type: dataframe
api: pandas
columns:
  income:
    dtype: float64
    nullable: true
checks:
- given:
    income:
    - age
  missing_values:
  - -999
  - N/A
  alpha: 0.001
  options:
    check_name: missing_completely_at_random
- target: spend
  alpha: null
  options:
    check_name: no_unobserved_source
    name: leak
- target: age
  alpha: null
  options:
    check_name: no_unobserved_source
    raise_warning: true
- baseline:
    format: gx-missingness baseline
    version: 1
    rows: 600
    batches: 1
    options: {}
    columns:
    - name: job
      holes: 0
      intercept: -11.0021
    - name: age
      holes: 0
      intercept: -11.0021
    - name: spend
      holes: 0
      intercept: -11.0021
    - name: income
      holes: 70
      intercept: -2.0244
    mix:
    - column: age
      form: steps
      points:
      - 20
      - 21
      - 25
      - 32
      - 44
      - 56
      - 64
      - 69
      span:
      - 17
      - 70
      rows:
      - 12
      - 11
      - 36
      - 92
      - 139
      - 158
      - 87
      - 45
      - 20
      - 0
      - 0
    - column: income
      form: steps
      points:
      - -1.94
      - -1.3
      - -0.8
      - -0.1
      - 0.7
      - 1.3
      - 1.9
      span:
      - -2.7
      - 3
      rows:
      - 14
      - 42
      - 69
      - 144
      - 130
      - 74
      - 42
      - 15
      - 0
      - 70
    - column: job
      form: labels
      labels:
      - fixed
      - freelance
      - part-time
      rows:
      - 188
      - 189
      - 223
      - 0
      - 0
    - column: spend
      form: steps
      points:
      - -1.8
      - -1.2
      - -0.7
      - 0
      - 0.6
      - 1.2
      - 1.8
      span:
      - -3.5
      - 3
      rows:
      - 19
      - 46
      - 77
      - 173
      - 141
      - 90
      - 38
      - 16
      - 0
      - 0
  alpha: null
  options:
    check_name: missingness_matches_baseline
