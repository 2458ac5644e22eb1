"""Messages are written in the command's terms, and Python's user reads `--missing em` as `missing='em'`."""

import re

from .jobs import OPTIONS

for_command = False  # the command sets it

_BY_FLAG = {option.flags(name)[0]: (name, option) for options in OPTIONS.values() for name, option in options.items()}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_FLAG = rf"(?<![^\s(])(?P<flag>--?[a-z][a-z-]*)(?P<next> (?:{_QUOTED}|\w+(?:\.\d+)?))?"
_FILE = r"^(?!-)[^:]*?\S\.[A-Za-z]\w*(?=[:,] |$)"
_MENTION = re.compile(rf"{_FILE}|(?<!\w)(?:{_QUOTED})|{_FLAG}")  # the first two choices pass over users' text


def worded(message: str) -> str:
    return message if for_command else _MENTION.sub(_as_keyword, message)


def _as_keyword(mention: re.Match[str]) -> str:
    if mention["flag"] not in _BY_FLAG:
        return mention[0]
    (keyword, option), following = _BY_FLAG[mention["flag"]], mention["next"] or ""
    word = following.strip()
    if option.type is bool:
        return f"{keyword}=True{following}"
    if word in option.choices or word == "none":
        return f"{keyword}={word!r}"
    is_value = word.isupper() or word[:1].isdigit() or word[:1] in ("'", '"')
    return f"{keyword}={word if is_value else following}"
