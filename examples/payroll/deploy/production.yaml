region: ap-southeast
capsules:
  - employee-db
  - hr
  - payroll
  - tax
  - invoice
  - reports
  - analytics
