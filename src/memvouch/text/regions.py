"""The names of countries and their larger parts, any of which may hold a town that someone names later."""

from memvouch.text.folding import fold

_NAMES = """
    africa, america, asia, europe, scandinavia, argentina, australia, austria, bangladesh, belgium, brazil, britain,
    bulgaria, canada, chile, china, colombia, croatia, czechia, denmark, egypt, england, ethiopia, finland, france,
    germany, ghana, greece, holland, hungary, iceland, india, indonesia, iran, ireland, israel, italy, japan, kenya,
    korea, malaysia, mexico, morocco, netherlands, new zealand, nigeria, norway, pakistan, peru, philippines, poland,
    portugal, romania, russia, saudi arabia, scotland, south africa, south korea, spain, sweden, switzerland, taiwan,
    thailand, turkey, uae, uk, ukraine, united kingdom, united states, us, usa, vietnam, wales,
    alabama, alaska, arizona, arkansas, california, colorado, connecticut, delaware, florida, georgia, hawaii, idaho,
    illinois, indiana, iowa, kansas, kentucky, louisiana, maine, maryland, massachusetts, michigan, minnesota,
    mississippi, missouri, montana, nebraska, nevada, new hampshire, new jersey, new mexico, north carolina,
    north dakota, ohio, oklahoma, oregon, pennsylvania, south carolina, south dakota, tennessee, texas, utah, vermont,
    virginia, wisconsin, wyoming, alberta, british columbia, ontario, queensland, yorkshire, bavaria, catalonia,
    espana, alemania, francia, deutschland, osterreich, schweiz, bayern, allemagne, belgique, suisse, espagne, 中国
"""
_REGIONS = frozenset(name.strip() for name in _NAMES.split(","))


def is_region(place: str) -> bool:
    return fold(place).removeprefix("the ") in _REGIONS
