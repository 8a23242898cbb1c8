"""Describes the model's enums to GraphQL. Other modules use the model's classes themselves."""

import strawberry

from ..graph import model
from ..graph.access import Role

ENUMS = [
    strawberry.enum(enum, description=description)
    for enum, description in (
        (
            model.NodeKind,
            "What a node is. Commands, tasks and CI jobs are workflows; skills and packages are capsules.",
        ),
        (model.Stage, "How far a node has come."),
        (model.State, "Whether a node is being retired."),
        (model.DependencyType, "CONTAINS appears only in chains: it is derived from `parent`."),
        (model.Strength, "How much the dependent needs the dependency."),
        (model.Effect, "The weakest strength on the strongest chain."),
        (model.RiskLevel, "The highest condition that holds for the removed nodes."),
        (model.Confidence, "How sure it is that a reference means its target."),
        (model.FileRole, "What a file is for, which limits how much its references matter."),
        (model.Outcome, "What became of a reference when it was resolved."),
        (Role, "A viewer reads, an editor also writes and removes, an admin also forces and manages tokens."),
    )
]
