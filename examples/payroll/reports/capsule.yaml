name: reports
description: Keeps the general ledger and prints its statements.
stage: deployed
compliance: [Annual audited accounts]
processes:
  - { name: Month-end close, criticality: important }
