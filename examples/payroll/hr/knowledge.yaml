assets:
  - name: leave-policy
    path: policies/leave.md
embeddings:
  - name: handbook-search
    description: Answers questions from the staff.
    sources: [leave-policy, withholding-guide]
