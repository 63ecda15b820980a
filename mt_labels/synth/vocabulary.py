"""What the signs say when the user names no words."""

import string

import numpy as np

_TEXT = """
academy airport ale all and antiques art at auto avenue bakery bank bar barber bay bazaar beach
beauty beer best big bike bistro black blue books boutique box brand bread breakfast brewery bridge
burger bus by cafe cake camp candy car castle caution centre cheese chicken church cinema city
classic clinic closed club coast coffee college company corner county craft cream daily dairy danger
deli deluxe dental design diner dock dog down drive east eat electric enjoy enter entrance equal
est event exit express factory family farm fashion ferry festival fine fire first fish fitness
flowers food for forest fox free fresh frozen fruit fuel gallery games garage garden gate gifts
golden good grand green grill grocery gym hall happy harbour harvest health help here high hill
historic home hospital hot hotel house ice in information inn island jam jazz jewelry join journey
juice junction just keep key king kiosk kitchen lake lane laundry left library life light liquor
little live local lodge lounge love lunch luxury made main major market maze medical menu metro mill
mix motel mountain museum music national natural new next night no noodle north now oak ocean of
office old on one only open organic original outlet oyster palace park parking pharmacy photo pizza
place plaza please point police post premium private pub public quality quay queen quick quiet
railway red rent repair restaurant right river road rock room royal sale salon school seafood
service shoes shop since slow snack society south spa special sports square star state station stop
store street studio summer super sushi sweet taxi tea the theatre ticket time to tour tower town
trail train travel union unique university up valley van view village vintage visit walk warning
water way welcome west white wild wine with work world yard year yellow yoga you zero zone zoo
"""
WORDS = tuple(_TEXT.split())
_CASES = (str.upper, str.upper, str.upper, str.title, str.title, str.lower)


def invent_line(rng: np.random.Generator, count: int) -> list[str]:
    """Words in one letter case. Random letters keep rare ones common and spelling no clue."""
    case = _CASES[rng.integers(len(_CASES))]
    return [case(_invent_word(rng)) for _ in range(count)]


def _invent_word(rng: np.random.Generator) -> str:
    kind = rng.random()
    if kind < 0.55:
        return WORDS[rng.integers(len(WORDS))]
    letters, longest = (string.digits, 5) if kind < 0.7 else (string.ascii_lowercase, 9)
    return "".join(letters[i] for i in rng.integers(len(letters), size=rng.integers(2, longest)))
