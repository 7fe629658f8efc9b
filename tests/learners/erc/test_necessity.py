"""The necessity of constraints, compared with enumeration."""

import learners
from support.ercs import find_consistent_orders, generate_consistent_problems, make_erc_row


def can_remove_constraints(tableaux, apriori, removed):
    """Test whether, without `removed`, no loser ties with its winner and a ranking exists."""
    names = tableaux.constraints
    rows = tableaux.ercs().preferences * [name not in removed for name in names]
    apriori_rows = [make_erc_row([higher], [lower], names) for higher, lower in apriori]
    has_no_tie = rows.any(axis=1).all()
    return bool(has_no_tie and find_consistent_orders(rows.tolist() + apriori_rows, len(names)))


def test_necessity_matches_enumeration():
    for tableaux, apriori, _ in generate_consistent_problems():
        names = tableaux.constraints
        status, removable_together = learners.rcd(tableaux, apriori=apriori).necessity
        removable = [name for name in names if can_remove_constraints(tableaux, apriori, [name])]
        assert [name for name in names if status[name] != "necessary"] == removable
        assert removable_together == can_remove_constraints(tableaux, apriori, removable)
