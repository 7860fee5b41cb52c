"""A SymPy class for each function of each law, which pickles find here: ``binom_cdf``."""

from typing import Any

from exactprob.stats.chances import Chance, Logarithm
from exactprob.stats.model import Model
from exactprob.stats.models import MODELS
from exactprob.stats.quantiles import Quantile


def _family(law: type[Model]) -> dict[str, Any]:
    chances = ["pmf" if law.is_discrete else "pdf", "cdf", "sf"]
    parents: dict[str, Any] = dict.fromkeys(chances, Chance)
    parents |= {f"log{name}": Logarithm for name in chances}
    parents |= dict.fromkeys(["ppf", "isf"] if law.is_discrete else [], Quantile)
    family: dict[str, Any] = {}
    for function, parent in parents.items():
        members = {"law": law, "function": function, "family": family, "__module__": __name__}
        family[function] = type(parent)(f"{law.name}_{function}", (parent,), members)
    return family


FAMILIES = {law: _family(law) for law in MODELS}
globals().update({made.__name__: made for family in FAMILIES.values() for made in family.values()})
