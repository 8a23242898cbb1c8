"""What should go: dead nodes, cycles, rules, simplify and the CI gate."""
