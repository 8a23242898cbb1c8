name: hr
description: Keeps staff records and answers questions about leave.
stage: deployed
features:
  - { name: staff-records, criticality: critical }
  - { name: leave, criticality: important }
processes:
  - { name: Onboarding, criticality: important }
dependencies:
  - name: employee-db
    type: data
    frequency: 42000
    access_pattern: [read, write]
    migration_complexity: high
