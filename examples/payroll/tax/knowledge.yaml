assets:
  - name: withholding-guide
    path: guides/withholding.md
