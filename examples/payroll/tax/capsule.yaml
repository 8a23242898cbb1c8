name: tax
description: Knows the current rates, and files the returns.
stage: deployed
revenue: 120000
compliance: [Monthly withholding return, Sales tax return]
alternatives: [tax-next]
features:
  - { name: withholding, criticality: critical, alternative: tax-next }
  - { name: sales-tax, criticality: important, alternative: tax-next }
  - { name: paper-forms, criticality: optional }
processes:
  - { name: Statutory filing, criticality: critical }
