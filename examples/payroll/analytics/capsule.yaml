name: analytics
description: Charts of sales per head.
stage: draft
features:
  - { name: sales-per-head, criticality: optional }
dependencies:
  - name: reports
    type: data
  - name: employee-db
    type: data
    strength: important
