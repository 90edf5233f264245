"""The little English that grouping needs. It is model-written, and a themes file overrides it."""

GENERAL = "general"
"""The theme of remarks on the whole, which name no part or property."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


DETERMINERS = _words(
    "a an the this that these those my our your his her its their some all both each every any other another "
    "it they them everything something anything"
)
INTENSIFIERS = _words("very really so super absolutely extremely incredibly quite just totally truly")
NOT_PLURAL = _words("news lens series species canvas alias christmas glasses shorts")
SPELLINGS = {
    "colour": "color",
    "flavour": "flavor",
    "odour": "odor",
    "ambiance": "ambience",
    "centre": "center",
    "children": "child",
    "knives": "knife",
    "lenses": "lens",
    "menus": "menu",
    "shelves": "shelf",
    "scarves": "scarf",
    "buses": "bus",
}

PROPERTIES = _words(
    "quality life level performance feature function functionality option selection choice variety system "
    "experience issue problem process time range capability ability setting point wise"
)
"""A phrase that ends in one of these is about what comes before it, as "battery life" is."""

LINKS = _words("of for with on in at to from and")
"""A phrase is about what comes before the first of these, as "lid of the kettle" is."""

SYNONYMS = (
    f"{GENERAL}, product, item, thing, purchase, buy, unit, device, one, place, spot, experience, overall",
    "price, cost, pricing, value, money, deal, price tag",
    "delivery, shipping, shipment",
    "packaging, packing",
    "service, customer service, customer support, customer care, tech support, technical support",
    "staff, employee, waiter, waitress, waitstaff, worker, cashier, host, hostess, bartender, receptionist, "
    "manager",
    "ambience, atmosphere, vibe, decor",
    "sound, audio",
    "screen, display",
    "microphone, mic",
    "setup, set up, setting up, install, installation",
    "connection, connectivity",
    "wifi, wi fi",
    "app, application",
    "instructions, manual, user manual, user guide",
    "usability, ease of use",
    "quality, build quality, workmanship",
    "fabric, material",
    "size, sizing, fit",
    "zipper, zip",
    "design, style, look, appearance, styling",
    "taste, flavor",
    "smell, scent, odor",
    "wait, waiting, wait time, waiting time",
)
"""Each line is one theme, named after whichever of its terms is commonest."""

SENSES = (
    ("server", "service", "staff"),
    ("people", "service", "staff"),
    ("support", "service", "service"),
)
"""(term, category, synonym): a word of several meanings is a synonym only when mostly in that category."""
