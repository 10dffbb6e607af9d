"""A switch for each mention finder, the most reliable first."""

from entitype.common.settings import Settings


class MentionSettings(Settings):
    links: bool = True
    subject: bool = True
    aliases: bool = True
    surnames: bool = True
    acronyms: bool = True
    anchors: bool = True
    first_names: bool = True
    nationalities: bool = True
    dates: bool = True
    neighbours: bool = True
    titles: bool = True
    guesses: bool = True
    untyped: bool = True
    numbers: bool = True
    nominals: bool = True
    pronouns: bool = True

    context_types: bool = True
    """Let the context choose among an entity's types. If off, the first one is taken."""

    common_nouns: bool = False
    """Also label typed links in lower case, such as diseases and chemicals."""
