name: payroll
description: Works out and records each month's pay.
stage: deployed
revenue: 480000
compliance: [Payslips within seven days]
features:
  - { name: pay-run, criticality: critical }
  - { name: payslip-archive, criticality: optional }
processes:
  - { name: Monthly pay run, criticality: critical }
dependencies:
  - name: employee-db
    type: data
    migration_complexity: high
  - name: tax
    type: runtime
    created: 2023-04-03
    frequency: 1250
    last_access: 2026-09-28T02:00:00Z
    access_pattern: [withholding]
    alternatives: [tax-next]
    migration_complexity: medium
