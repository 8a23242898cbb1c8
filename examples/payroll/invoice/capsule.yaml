name: invoice
description: Issues electronic invoices and books them.
stage: deployed
revenue: 950000
compliance: [Electronic invoicing mandate]
features:
  - { name: issue, criticality: critical }
  - { name: reminders, criticality: optional }
processes:
  - { name: Order to cash, criticality: critical }
dependencies:
  - name: tax
    type: runtime
    frequency: 8600
    access_pattern: [sales-tax]
    alternatives: [tax-next]
    migration_complexity: low
  - name: reports
    type: runtime
    strength: important
