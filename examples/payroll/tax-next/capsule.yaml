name: tax-next
description: Rates from the authority's own service.
stage: validated
features:
  - { name: withholding, criticality: critical }
  - { name: sales-tax, criticality: important }
